"""Opens the window, or hands a command to `engine.cli`."""

import atexit
import gc
import os
import signal
import sys


def main() -> int:
    # Large tensors come and go all the time; on Linux, huge pages make that several times cheaper.
    if sys.platform == "linux" and os.path.exists("/sys/kernel/mm/transparent_hugepage"):
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    arguments = sys.argv[1:]
    if all(map(os.path.isfile, arguments)):
        from gui.application import run_window

        return run_window(arguments)
    # Importing torch makes a great many objects, and searching them for garbage would slow every short run.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
    from engine.cli.dispatch import run_command

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a scheduler's stop ends child programs too
    return run_command(arguments)


if __name__ == "__main__":
    sys.exit(main())
