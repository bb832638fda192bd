"""Contact scores from the alignment alone."""
