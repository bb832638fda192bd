"""What the menus and buttons do: the questions asked, then the change to the workspace."""
