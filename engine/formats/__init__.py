"""One reader and writer for each file format. The only place where indices start at 1."""
