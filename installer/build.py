"""Builds the self-contained application for this system, in dist/: `python -m installer.build`."""

import argparse
import os
import shutil
import subprocess
import sys
from importlib.metadata import Distribution, distribution
from pathlib import Path
from tempfile import TemporaryDirectory

from packaging.requirements import Requirement

from contactscope import __version__
from contactscope.resources import FOLDER, ICON
from installer.build_wheel import PIP, build_wheel
from installer.check_install import fold_example
from installer.windows_setup import make_setup

HERE = Path(__file__).resolve().parent
_QT_NOTICE = (
    "Qt and PySide6 are used under the GNU LGPL, version 3 (https://www.gnu.org/licenses/lgpl-3.0.html). They are "
    "separate shared libraries in _internal/PySide6, which you may replace. Their source is at https://download.qt.io."
)
_LICENCE_FILE_PREFIXES = ("LICEN", "COPYING", "NOTICE")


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
    parts = [(FOLDER / "example" / "CREDITS.md").read_text("utf-8"), _QT_NOTICE]
    for name, package in _dependencies("contactscope", {}).items():
        stated = package.metadata.get_all("License-Expression") or package.metadata.get_all("License") or [""]
        parts.append(f"{'=' * 78}\n{name} {package.version}\n{stated[0]}")
        for file in package.files or ():
            if file.name.upper().startswith(_LICENCE_FILE_PREFIXES) and file.suffix not in (".py", ".pyc"):
                parts.append(file.read_binary().decode(errors="replace"))
    return "\n\n".join(parts)


def _freeze(out: Path) -> None:
    """Runs PyInstaller on the installed wheel. It could not follow a checkout's editable installation."""
    with TemporaryDirectory() as name:
        packages = Path(name, "packages")
        subprocess.run([*PIP, "install", "--no-deps", "--target", packages, build_wheel(Path(name))], check=True)
        folders = ["--distpath", str(out), "--workpath", name]
        command = [sys.executable, "-m", "PyInstaller", "--noconfirm", *folders, str(HERE / "contactscope.spec")]
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(packages)}, check=True)


def _try_out(bundle: Path) -> None:
    """Raises unless the application folds the example. PyInstaller leaves out a library's data without a word."""
    programs = bundle / "Contents" / "MacOS" if sys.platform == "darwin" else bundle
    with TemporaryDirectory() as folder:
        fold_example(programs.resolve() / "contactscope", Path(folder))


def _archive(bundle: Path) -> str:
    """Returns the path of the file to give to users."""
    if sys.platform == "win32":
        return str(make_setup(bundle))
    name = bundle.with_name(f"ContactScope-{__version__}-{sys.platform}")
    return shutil.make_archive(str(name), "gztar", bundle.parent, bundle.name)


def main() -> None:
    """Builds the application with its licences and menu files, tries it, and prints the archive's path."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=HERE.parent / "dist")
    parser.add_argument("--no-archive", action="store_true")
    options = parser.parse_args()
    _freeze(options.out)
    bundle = options.out / ("ContactScope.app" if sys.platform == "darwin" else "ContactScope")
    notices = bundle / "Contents" / "Resources" if sys.platform == "darwin" else bundle
    (notices / "LICENCES.txt").write_text(licence_notices(), "utf-8")
    if sys.platform == "linux":
        for file in (HERE / "add-to-menu.sh", ICON):
            shutil.copy(file, bundle)
    if sys.platform == "darwin":  # the notices have broken PyInstaller's seal, and macOS would call the app damaged
        subprocess.run(["codesign", "--force", "--sign", "-", bundle], check=True)
    _try_out(bundle)
    if not options.no_archive:
        print(_archive(bundle))


if __name__ == "__main__":
    main()
