"""Opens the window, or hands a command to `cli`."""

import atexit
import gc
import io
import os
import signal
import sys
import threading

from contactscope.cli.commands import COMMANDS
from contactscope.runtime.allocator import reuse_freed_memory, use_huge_pages
from contactscope.runtime.libraries import load_torch_libraries

_NEED_TORCH = ("predict", "fold", "mutations", "validate")
_DISPLAYS = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")


def _prepare_streams() -> None:
    """Lets any letter be printed. To a file or a pipe, Windows would write in a code page that lacks most."""
    encoding = "utf-8" if sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def main() -> int:
    """Returns the exit status."""
    use_huge_pages()
    # Threads that spin while they wait take the cores from other programs, and so from each other.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    arguments = sys.argv[1:]
    is_command = bool(arguments) and arguments[0] in COMMANDS  # even if a folder has that name
    if not is_command and all(os.path.exists(argument) or argument == "-" for argument in arguments):
        if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAYS)):
            print(
                f"contactscope: there is no display for the window. Give a command: {', '.join(COMMANDS)}.",
                file=sys.stderr,
            )
            return 1
        from contactscope.gui.application import run_window

        return run_window(arguments)
    # Importing torch makes a great many objects, and searching them for garbage would slow every short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    reuse_freed_memory()
    if arguments[0] in _NEED_TORCH:
        threading.Thread(target=load_torch_libraries).start()
    from contactscope.cli.dispatch import run_command

    _prepare_streams()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop ends child programs too
    return run_command(arguments)


if __name__ == "__main__":
    sys.exit(main())
