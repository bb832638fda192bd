"""Opens the window, or runs a command. `python3 installer/run.py` sets up what it needs."""

import sys

from contactscope.__main__ import main

if __name__ == "__main__":
    sys.exit(main())
