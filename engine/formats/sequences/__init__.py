"""Sequences and secondary structure."""
