"""From files and folders to records."""
