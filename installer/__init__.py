"""Sets up a checkout, and builds the self-contained application."""
