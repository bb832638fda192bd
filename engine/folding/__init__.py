"""Folds contacts and distances into 3D models."""
