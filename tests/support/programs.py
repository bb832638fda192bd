"""Stand-ins for other programs, which run on every system."""

import os
import shlex
import sys

os.environ["STAND_IN_PYTHON"] = sys.executable  # a batch file could not spell every path


def write_program(path, code):
    """Returns a program that runs the Python code. On Windows its name ends in .cmd."""
    script = path.with_suffix(".py")
    script.write_text(code, "utf-8")
    if os.name == "nt":
        path = path.with_suffix(".cmd")
        path.write_text('@"%STAND_IN_PYTHON%" "%~dpn0.py" %*\n')
    else:
        path.write_text(f'#!/bin/sh\nexec "$STAND_IN_PYTHON" {shlex.quote(str(script))} "$@"\n', "utf-8")
        path.chmod(0o755)
    return path
