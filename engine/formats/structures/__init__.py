"""Structures, models and other programs' folders of them."""
