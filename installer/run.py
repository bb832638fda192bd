"""Sets up what this checkout needs, then opens the window or runs the tests.

python3 installer/run.py [ARGUMENTS]    the window, or any contactscope command
python3 installer/run.py --test         the tests; further arguments go to pytest
python3 installer/run.py --setup        the set-up alone, with the developers' tools
"""

import hashlib
import os
import platform
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TORCH = "torch==2.13.0"
_OLDEST_MACOS = 14
_PACKAGE_FOLDERS = ("engine", "gui", "resources")
TEST_PROGRAMS = ("hhsuite", "tm-align")
_COMPILE_KERNELS = "from contactscope.pipeline.warm_up import compile_kernels; compile_kernels()"


def _installed_system_packages() -> set[str]:
    """Returns the names of the installed Debian packages, and the names that they provide."""
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    listing = subprocess.run(query, capture_output=True, text=True).stdout.replace(",", " ")
    return {name for line in listing.splitlines() if line.startswith("installed ") for name in line.split()}


def _apt_install(packages: list[str]) -> bool:
    """Installs Debian packages if that needs no password. Returns whether it succeeded."""
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if not shutil.which(apt[0]) or subprocess.run([*as_root, "true"], capture_output=True).returncode != 0:
        return False
    subprocess.run([*apt, "update"])
    return subprocess.run([*apt, "install", "-y", *packages], stdout=subprocess.DEVNULL).returncode == 0


def install_system_packages(wanted: tuple[str, ...]) -> None:
    """Installs the missing packages on Debian and its relatives. If it cannot, it prints the command to run."""
    if not shutil.which("apt-get"):
        return
    installed = _installed_system_packages()
    missing = [name for name in wanted if name not in installed]
    if missing and not _apt_install(missing):
        print(f"Some system packages are missing. Run:\n  sudo apt-get install {shlex.join(missing)}", file=sys.stderr)


def why_unsupported() -> str:
    """Returns why torch has no build for this computer, or nothing."""
    version, _, machine = platform.mac_ver()
    if version and machine != "arm64":
        return "it needs a Mac with Apple silicon, and a Python that is built for it; this Python is for Intel"
    if version and int(version.partition(".")[0]) < _OLDEST_MACOS:
        return f"it needs macOS {_OLDEST_MACOS} or later, and this is {version}"
    return ""


def _fingerprint() -> str:
    """Returns a checksum of all that an installation depends on. It links to each of the package's files."""
    package_files = [
        file
        for folder in _PACKAGE_FOLDERS
        for file in sorted((ROOT / folder).rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    ]
    links = sorted(ROOT.glob("build/__editable__.contactscope*"))
    # Windows has hard links, which keep the old text of a file that git has replaced.
    dates = [file.stat().st_mtime_ns for file in package_files] if os.name == "nt" else []
    state = (ROOT / "pyproject.toml").read_text("utf-8"), TORCH, package_files, links, dates
    return hashlib.sha256(repr(state).encode()).hexdigest()


def install_python_packages(for_developers: bool) -> None:
    """Makes the virtual environment and installs the package, unless that is up to date."""
    fingerprint = _fingerprint()
    developer_stamp = ENVIRONMENT / "installed-dev"
    stamp = developer_stamp if for_developers else ENVIRONMENT / "installed"
    # A developer's installation serves a user too.
    if any(file.exists() and file.read_text() == fingerprint for file in (developer_stamp, stamp)):
        return
    print(
        f"Installing ContactScope's libraries in {ENVIRONMENT}. This happens once, and again after an update.",
        file=sys.stderr,
    )
    if subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT]).returncode:
        sys.exit("Python cannot make an environment. On Debian or Ubuntu, run:\n  sudo apt-get install python3-venv")
    project = ".[dev]" if for_developers else "."
    # Only in strict mode can mypy and import-linter see a package that is put together from several folders.
    editable = ["--editable", project, "--config-settings", "editable_mode=strict"]
    if subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", TORCH, *editable], cwd=ROOT).returncode:
        sys.exit(
            "The libraries could not be installed. The lines above say why: the connection may be down, or a library "
            "may have no build for this system or this version of Python."
        )
    subprocess.run([PYTHON, "-c", _COMPILE_KERNELS], cwd=ROOT, check=True)
    stamp.write_text(_fingerprint())


def main(arguments: list[str]) -> int:
    """Sets up the checkout, does what the arguments ask, and returns the exit status."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("ContactScope needs Python 3.11 or later.")
    if reason := why_unsupported():
        sys.exit(f"ContactScope computes with PyTorch, which cannot be installed here: {reason}.")
    for_developers = arguments[:1] in (["--test"], ["--setup"])
    qt_packages = runpy.run_path(str(ROOT / "resources" / "__init__.py"))["QT_PACKAGES"]
    install_system_packages(qt_packages + (TEST_PROGRAMS if for_developers else ()))
    install_python_packages(for_developers)
    if arguments[:1] == ["--test"]:
        return subprocess.run([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT).returncode
    if for_developers:
        return 0
    return subprocess.run([PYTHON, ROOT / "main.py", *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
