"""Everything ContactScope computes. Nothing here imports Qt."""

__version__ = "2.2.0"
