"""Everything ContactScope computes. Nothing here imports Qt."""

__version__ = "1.2.0"
