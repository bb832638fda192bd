# PyInstaller's specification for Linux, Windows and macOS. installer/build.py runs it.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_submodules, copy_metadata

root = Path(SPECPATH).parent
from contactscope import __version__
from contactscope.reports.doctor import LIBRARIES
from contactscope.storage.project_file import PROJECT_SUFFIX

# Methods and commands are imported by name, and pyhmmer imports its own parts so.
hidden = [name for package in ("contactscope", "pyhmmer") for name in collect_submodules(package)]
hidden = [name for name in hidden if ".tests" not in name]
hidden.append("pyhmmer.platform." + {"darwin": "bsd"}.get(sys.platform, sys.platform))
resources = [(str(root / "resources" / name), f"contactscope/resources/{name}") for name in ("example", "weights")]
analysis = Analysis(
    [str(root / "main.py")],
    datas=[*resources, *((str(root / "resources" / name), "contactscope/resources") for name in ("icon.png", "report.html"))]
    + [entry for name in LIBRARIES for entry in copy_metadata(name)],
    hiddenimports=hidden,
    excludes=["tkinter", "readline", "matplotlib", "transformers", "pytest", "hypothesis", "mypy", "pandas", "IPython", "PIL"],
)
analysis.datas = [entry for entry in analysis.datas if not entry[0].startswith(("torch/test", "torch/bin/test"))]
code, icon = PYZ(analysis.pure), None if sys.platform == "linux" else str(root / "resources" / "icon.png")
programs = [EXE(code, analysis.scripts, exclude_binaries=True, name="contactscope", icon=icon, console=sys.platform != "darwin")]
if sys.platform == "win32":  # a second program, which opens no console beside the window
    programs.append(EXE(code, analysis.scripts, exclude_binaries=True, name="ContactScope window", icon=icon, console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="ContactScope")
if sys.platform == "darwin":
    documents = {"CFBundleTypeName": "Sequences", "CFBundleTypeRole": "Viewer", "CFBundleTypeExtensions": ["fasta", "fa", "faa", PROJECT_SUFFIX[1:]]}
    BUNDLE(folder, name="ContactScope.app", icon=icon, version=__version__, info_plist={"CFBundleDocumentTypes": [documents]})
