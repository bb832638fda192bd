"""Reads cross-links and NMR restraints, and places them on a protein."""
