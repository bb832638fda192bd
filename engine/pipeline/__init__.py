"""The stages in order. The window and the command line both work through this package."""
