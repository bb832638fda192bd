"""The nouns. All are immutable, and all indices start at 0."""
