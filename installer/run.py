"""Sets up what this checkout needs, then opens the window or runs the tests.

python3 installer/run.py [ARGUMENTS]    the window, or any contactscope command
python3 installer/run.py --test         the tests; further arguments go to pytest
python3 installer/run.py --setup        the set-up alone, with the developers' tools
"""

from __future__ import annotations  # so that a Python that is too old gets as far as the message

import hashlib
import os
import runpy
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from installer.supported import why_unsupported  # noqa: E402
from installer.system_packages import install_system_packages  # noqa: E402
from installer.torch_build import install_torch, torch_requirement  # noqa: E402

ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
TEST_PROGRAMS = ("hhsuite", "tm-align")
_PACKAGE_FOLDERS = ("engine", "gui", "resources", "docs")
# Pip compiles the modules of every package but an editable one.
_COMPILE = (
    "import compileall, contactscope; compileall.compile_dir(contactscope.__path__[0], quiet=1);"
    "from contactscope.pipeline.warm_up import compile_kernels; compile_kernels();"
    "from contactscope.graphics.raster import load_kernels; load_kernels()"
)
# Only in strict mode can mypy and import-linter see a package that is put together from several folders. On Windows
# that mode needs links, and a path that the system's code page can spell.
_EDITABLE_MODE = "lenient" if os.name == "nt" else "strict"


def _fingerprint() -> str:
    """Returns a checksum of all that an installation depends on. It links to each of the package's files."""
    package_files = [
        file
        for folder in _PACKAGE_FOLDERS
        for file in sorted((ROOT / folder).rglob("*"))
        if file.is_file() and "__pycache__" not in file.parts
    ]
    links = sorted(ROOT.glob("build/__editable__.contactscope*"))
    state = (ROOT / "pyproject.toml").read_text("utf-8"), torch_requirement(), package_files, links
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
    pip = [str(PYTHON), "-m", "pip"]
    install_torch(pip)
    project = ["--editable", ".[dev]" if for_developers else "."]
    options = ["--quiet", "--only-binary=:all:", f"--config-settings=editable_mode={_EDITABLE_MODE}"]
    if subprocess.run([*pip, "install", *options, torch_requirement(), *project], cwd=ROOT).returncode:
        sys.exit(
            "The libraries could not be installed. The lines above say why: the connection may be down, or a library "
            "may have no build for this system or this version of Python."
        )
    subprocess.run([PYTHON, "-c", _COMPILE], cwd=ROOT, check=True)
    stamp.write_text(_fingerprint())


def main(arguments: list[str]) -> int:
    """Sets up the checkout, does what the arguments ask, and returns the exit status."""
    if reason := why_unsupported(ROOT):
        sys.exit(f"ContactScope cannot be installed here. {reason}")
    for_developers = arguments[:1] in (["--test"], ["--setup"])
    qt_packages = runpy.run_path(str(ROOT / "resources" / "__init__.py"))["QT_PACKAGES"]
    install_system_packages(qt_packages + (TEST_PROGRAMS if for_developers else ()))
    install_python_packages(for_developers)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the program below to answer
    if arguments[:1] == ["--test"]:
        return subprocess.run([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT).returncode
    if for_developers:
        return 0
    return subprocess.run([PYTHON, ROOT / "main.py", *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
