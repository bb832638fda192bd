"""Installs the package as a user would, and works with it outside the checkout: `python -m installer.check_install`.

It installs a wheel that it builds; or what the argument names, such as a git URL. The libraries are this Python's own.
"""

import os
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from installer.build_wheel import PIP, ROOT, build_wheel

_METHOD = "fusion-offline"  # needs no download


def _install(requirement: str | Path, environment: Path) -> Path:
    """Returns the folder of programs of a new environment with the package. Exits if it brings another name."""
    venv.create(environment)
    places = {"base": str(environment), "platbase": str(environment)}
    programs = Path(sysconfig.get_path("scripts", "venv", places))
    packages = Path(sysconfig.get_path("purelib", "venv", places))
    subprocess.run(
        [*PIP, "--python", environment, "install", "--no-deps", "--ignore-installed", requirement], check=True
    )
    installed = sorted(path.name for path in packages.iterdir() if path.suffix != ".dist-info")
    if installed != ["contactscope"]:
        sys.exit(f"The installation has the top-level names {installed}.")
    (packages / "libraries.pth").write_text(f"import sys; sys.path.append({sysconfig.get_path('purelib')!a})")
    return programs


def _run(folder: Path, *command: str | Path) -> None:
    variables = os.environ | {"CONTACTSCOPE_HOME": str(folder / "home"), "PYTHONPATH": ""}
    subprocess.run(command, cwd=folder, env=variables, check=True)


def fold_example(program: Path, folder: Path) -> None:
    """Has an installed `contactscope` fold the example in the folder, and write its report. Raises if it fails."""
    inputs = ["trypsin.fasta", "--database", "database.fasta.gz"]
    _run(folder, program, "example", ".")
    _run(folder, program, "fold", *inputs, "--method", _METHOD, "--out", "out")
    _run(folder, program, "convert", "out/trypsin", "--to", "html", "--out", "report.html")


def _work(programs: Path, folder: Path) -> None:
    """Runs the README's command and the manual's first Python example, and opens the window's modules."""
    fold_example(programs / "contactscope", folder)
    example = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"))[0]
    window = "import contactscope.gui.main_window as m, sys; assert m.__file__.startswith(sys.prefix)"
    for code in (example.replace('"fusion"', repr(_METHOD)), window):
        _run(folder, programs / "python", "-c", code)


def main(arguments: list[str]) -> None:
    """Exits with an error if any step fails."""
    with TemporaryDirectory() as name:
        folder = Path(name).resolve()
        programs = _install(arguments[0] if arguments else build_wheel(folder), folder / "environment")
        (folder / "work").mkdir()
        _work(programs, folder / "work")
    print("The installed package works.")


if __name__ == "__main__":
    main(sys.argv[1:])
