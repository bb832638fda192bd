"""Everything ContactScope computes. Nothing here imports Qt."""

__version__ = "1.3.0"
