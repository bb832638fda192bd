"""Builds the self-contained application for this system, in dist/: `python -m installer.build`."""

import argparse
import shutil
import subprocess
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement

from contactscope import __version__
from contactscope.resources import FOLDER, ICON

HERE = Path(__file__).resolve().parent
_QT_NOTICE = (
    "Qt and PySide6 are used under the GNU LGPL, version 3 (https://www.gnu.org/licenses/lgpl-3.0.html). They are "
    "separate shared libraries in _internal/PySide6, which you may replace. Their source is at https://download.qt.io."
)
_LICENCE_FILE_PREFIXES = ("LICEN", "COPYING", "NOTICE")
_MENU_FILES = {"linux": [HERE / "add-to-menu.sh", ICON], "win32": [HERE / "add-to-menu.cmd"]}
"""What each system needs to add the application to its menu."""


def _dependencies(name: str, found: dict[str, Distribution]) -> dict[str, Distribution]:
    """Adds a package and all that it requires to `found`, and returns `found`."""
    package = distribution(name)
    if package.name not in found:
        found[package.name] = package
        for requirement in map(Requirement, package.requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                _dependencies(requirement.name, found)
    return found


def licence_notices() -> str:
    """Returns the example's credits, and the licence files of ContactScope and of every library that it needs."""
    parts = [(FOLDER / "example" / "CREDITS.md").read_text(), _QT_NOTICE]
    for name, package in _dependencies("contactscope", {}).items():
        stated = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or [""]
        parts.append(f"{'=' * 78}\n{name} {package.version}\n{stated[0]}")
        for file in package.files or ():
            if file.name.upper().startswith(_LICENCE_FILE_PREFIXES) and file.suffix not in (".py", ".pyc"):
                parts.append(file.read_binary().decode(errors="replace"))
    return "\n\n".join(parts)


def main() -> None:
    """Runs PyInstaller, adds the licences and the menu files, and prints the path of the archive."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=HERE.parent / "dist")
    parser.add_argument("--no-archive", action="store_true")
    options = parser.parse_args()
    folders = ["--distpath", options.out, "--workpath", options.out / "work"]
    recipe = HERE / "contactscope.spec"
    subprocess.run([sys.executable, "-m", "PyInstaller", "--noconfirm", *folders, recipe], check=True)
    bundle = options.out / "ContactScope"
    (bundle / "LICENCES.txt").write_text(licence_notices(), "utf-8")
    for file in _MENU_FILES.get(sys.platform, []):
        shutil.copy(file, bundle)
    if sys.platform == "darwin":
        shutil.copy(bundle / "LICENCES.txt", options.out / "ContactScope.app" / "Contents" / "Resources")
        bundle = bundle.with_suffix(".app")
    if not options.no_archive:
        name = f"ContactScope-{__version__}-{sys.platform}"
        archive_format = "zip" if sys.platform == "win32" else "gztar"
        print(shutil.make_archive(str(options.out / name), archive_format, options.out, bundle.name))


if __name__ == "__main__":
    main()
