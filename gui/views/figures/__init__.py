"""What paints alike on screen and into a file."""
