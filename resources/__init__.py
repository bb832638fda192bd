"""Trained weights, the example, the icon and the reports' templates."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parent
TEMPLATES = FOLDER / "templates"
ICON = FOLDER / "icon.png"
EXAMPLE_SEQUENCE = FOLDER / "example" / "trypsin.fasta"
EXAMPLE_DATABASE = FOLDER / "example" / "database.fasta.gz"
EXAMPLE_NATIVE = FOLDER / "example" / "1F0T_A.pdb.gz"

QT_PACKAGES = (
    *("libegl1", "libgl1", "libdbus-1-3", "libfontconfig1", "libglib2.0-0", "fonts-dejavu-core", "libxkbcommon0"),
    *("libxkbcommon-x11-0", "libx11-xcb1", "libxcb-cursor0", "libxcb-icccm4", "libxcb-keysyms1", "libxcb-shape0"),
    "libxcb-randr0",
)
"""What Qt needs of Debian or Ubuntu."""
