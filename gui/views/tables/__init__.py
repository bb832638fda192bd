"""The views that are tables."""
