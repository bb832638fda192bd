# PyInstaller's specification for Linux, Windows and macOS. installer/build.py runs it, on the package's wheel.
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from contactscope import __version__
from contactscope.reports.doctor import LIBRARIES
from contactscope.resources import ICON
from contactscope.runtime.devices import is_arm
from contactscope.storage.project_file import PROJECT_SUFFIX

WITH_DATA = ["contactscope", "Bio.Align.substitution_matrices"]
ARM_ONLY = ["onnx", "onnxruntime"]
UNUSED = ["tkinter", "readline", "matplotlib", "transformers", "pytest", "hypothesis", "mypy", "pandas", "IPython", "PIL"]
UNUSED_FOLDERS = ("torch/test", "torch/bin/test", "torch/include")

# Methods and commands are imported by name, and pyhmmer imports its own parts so.
hidden = [name for package in ("contactscope", "pyhmmer") for name in collect_submodules(package)]
hidden = [name for name in hidden if ".tests" not in name]
hidden.append("pyhmmer.platform." + {"darwin": "bsd"}.get(sys.platform, sys.platform))
versioned = [*LIBRARIES, "onnxruntime"] if is_arm() else LIBRARIES
data = [entry for package in WITH_DATA for entry in collect_data_files(package)]
analysis = Analysis(
    [str(Path(SPECPATH).parent / "main.py")],
    datas=data + [entry for name in versioned for entry in copy_metadata(name)],
    hiddenimports=hidden,
    excludes=UNUSED if is_arm() else UNUSED + ARM_ONLY,
)


def used(entries):
    return [entry for entry in entries if not Path(entry[0]).as_posix().startswith(UNUSED_FOLDERS)]


code = PYZ(analysis.pure)
icon = None if sys.platform == "linux" else str(ICON)


def program(name, console):
    return EXE(code, analysis.scripts, exclude_binaries=True, name=name, icon=icon, console=console)


programs = [program("contactscope", console=sys.platform != "darwin")]
if sys.platform == "win32":  # a second program, which opens no console beside the window
    programs.append(program("ContactScope window", console=False))
folder = COLLECT(*programs, used(analysis.binaries), used(analysis.datas), name="ContactScope")
if sys.platform == "darwin":
    suffixes = ["fasta", "fa", "faa", "a3m", PROJECT_SUFFIX[1:]]
    documents = {"CFBundleTypeName": "Sequences", "CFBundleTypeRole": "Viewer", "CFBundleTypeExtensions": suffixes}
    BUNDLE(folder, name="ContactScope.app", icon=icon, version=__version__, info_plist={"CFBundleDocumentTypes": [documents]})
