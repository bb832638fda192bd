"""Trains the network of `fusion` and `fusion-offline`."""
