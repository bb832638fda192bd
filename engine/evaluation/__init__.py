"""Judges contacts and models against a native structure."""
