"""Packs the Windows application as an installer, on any system: `python -m installer.windows_setup FOLDER`."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from contactscope import __version__
from contactscope.resources import ICON

_SCRIPT = Path(__file__).resolve().with_name("setup.nsi")


def make_setup(bundle: Path) -> Path:
    """Returns the installer, which it writes beside the application's folder."""
    makensis = shutil.which("makensis")
    if not makensis:
        sys.exit(f"NSIS's makensis is not on the PATH. Install it, and run: python -m installer.windows_setup {bundle}")
    setup = bundle.resolve().with_name(f"ContactScope-{__version__}-setup.exe")
    size = sum(file.stat().st_size for file in bundle.rglob("*") if file.is_file())
    with TemporaryDirectory() as folder:
        icon = Path(folder, "icon.ico")
        Image.open(ICON).save(icon)
        values = {
            "VERSION": __version__,
            "BUNDLE": bundle.resolve(),
            "ICON": icon,
            "KILOBYTES": size // 1024,
            "OUT": setup,
        }
        definitions = [f"-D{name}={value}" for name, value in values.items()]
        subprocess.run([makensis, "-V2", "-WX", *definitions, _SCRIPT], check=True)
    return setup


def main() -> None:
    """Prints the installer's path."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle", type=Path, help="the folder ContactScope that installer.build made on Windows")
    print(make_setup(parser.parse_args().bundle))


if __name__ == "__main__":
    main()
