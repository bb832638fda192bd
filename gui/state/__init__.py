"""What the window shows and does, with no widgets."""
