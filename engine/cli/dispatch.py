"""Runs a command, and turns any failure into one message and an exit status."""

import logging
import os
import sys
from collections.abc import Sequence
from pkgutil import resolve_name

from contactscope.cli.arguments import build_parser
from contactscope.cli.commands import COMMANDS
from contactscope.cli.console import Console
from contactscope.runtime.errors import exit_status


def run_command(arguments: Sequence[str]) -> int:
    """Returns the exit status of the command that the arguments give."""
    console = Console()
    try:
        options = build_parser().parse_args(arguments)
        if options.traceback:
            logging.basicConfig()
            logging.getLogger("contactscope").setLevel(logging.DEBUG)
        status = resolve_name(f"contactscope.cli.{COMMANDS[options.command].function}")(options, console)
        console.clear()
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python's own last flush would complain
        return 1
    except KeyboardInterrupt:
        console.error("Stopped. Finished results are kept; the same command goes on from there.")
        return 1
    except Exception as error:
        if "--traceback" in arguments:
            raise
        console.error(error)
        return exit_status(error)
