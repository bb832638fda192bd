"""Sets up what this checkout needs, then opens the window or runs the tests.

python3 installer/run.py [ARGUMENTS]    the window, or any contactscope command
python3 installer/run.py --test         the tests; further arguments go to pytest
python3 installer/run.py --setup        the set-up alone, with the developers' tools
"""

import hashlib
import os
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
TEST_PROGRAMS = ("hhsuite", "tm-align")
_COMPILE_KERNELS = "from engine.pipeline.warm_up import compile_kernels; compile_kernels()"


def install_system_packages(wanted: tuple[str, ...]) -> None:
    """On Debian and its relatives. Without the right to install, prints the line to run."""
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    listing = subprocess.run(query, capture_output=True, text=True).stdout.replace(",", " ").splitlines()
    present = {name for line in listing if line.startswith("installed ") for name in line.split()}
    if missing := [name for name in wanted if name not in present]:
        as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        allowed = shutil.which(apt[0]) and not subprocess.run([*as_root, "true"], capture_output=True).returncode
        if allowed:
            subprocess.run([*apt, "update"])
        if not allowed or subprocess.run([*apt, "install", "-y", *missing], stdout=subprocess.DEVNULL).returncode:
            print(
                f"Some system packages are missing. Run:\n  sudo apt-get install {shlex.join(missing)}", file=sys.stderr
            )


def install_python_packages(for_developers: bool) -> None:
    """Once for each version of pyproject.toml."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + f"{ROOT}{TORCH}".encode()).hexdigest()
    stamps = [ENVIRONMENT / name for name in ("installed-dev", "installed")[: 1 if for_developers else 2]]
    if any(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    print(f"Installing ContactScope's libraries in {ENVIRONMENT}. This happens once.", file=sys.stderr)
    if subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT]).returncode:
        sys.exit("Python cannot make an environment. On Debian or Ubuntu, run:\n  sudo apt-get install python3-venv")
    project = ".[dev]" if for_developers else "."
    if subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", TORCH, "--editable", project], cwd=ROOT).returncode:
        sys.exit("The libraries could not be installed. Check the connection, and run this command again.")
    subprocess.run([PYTHON, "-c", _COMPILE_KERNELS], cwd=ROOT, check=True)
    stamps[-1].write_text(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("ContactScope needs Python 3.11 or later.")
    for_developers = arguments[:1] in (["--test"], ["--setup"])
    qt_packages = runpy.run_path(str(ROOT / "resources" / "__init__.py"))["QT_PACKAGES"]
    install_system_packages(qt_packages + (TEST_PROGRAMS if for_developers else ()))
    install_python_packages(for_developers)
    if arguments[:1] == ["--test"]:
        return subprocess.run([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT).returncode
    return 0 if for_developers else subprocess.run([PYTHON, ROOT / "main.py", *arguments]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
