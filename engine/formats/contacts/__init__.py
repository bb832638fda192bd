"""Contact lists, matrices and the scripts that draw them."""
