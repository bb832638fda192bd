"""Fits and trains what folding uses."""
