"""Views of the workspace. Each redraws on its signals, and holds no results of its own."""
