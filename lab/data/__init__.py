"""The training data, and the caches made from it."""
