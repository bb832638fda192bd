"""Alignments, of one chain or of a complex."""
