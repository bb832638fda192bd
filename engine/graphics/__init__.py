"""Molecules as meshes, and meshes as pixels, with no GPU."""
