"""Each thing that a user does, written once. The window, the command line and Python only ask and show."""
