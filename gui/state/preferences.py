"""What is remembered between launches."""

import json
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QSettings

from contactscope.model.methods import METHODS
from contactscope.model.project import Settings
from contactscope.resources import EXAMPLE_DATABASE
from contactscope.tasks.computer import data_folder, decode_source, encode_source

_RECENT = 8
_PLAIN_SETTINGS = ("time_limit", "device", "seed", "rounding")


def store() -> QSettings:
    """Returns the window's settings file."""
    return QSettings(str(data_folder() / "window.ini"), QSettings.Format.IniFormat)


def reusable(settings: Settings) -> Settings:
    """Returns the settings without what belongs to one protein. New sequences never go to a server by default."""
    database = "" if settings.source.database == str(EXAMPLE_DATABASE) else settings.source.database
    source = replace(settings.source, alignment="", more_alignments=(), server="", database=database)
    return replace(settings, source=source.with_filter_of(None))


def remember_settings(settings: Settings) -> None:
    """Keeps the settings for the next launch."""
    saved = {"search": encode_source(reusable(settings).source), "methods": settings.methods}
    store().setValue("settings", json.dumps(saved | {name: getattr(settings, name) for name in _PLAIN_SETTINGS}))


def remembered_settings() -> Settings:
    """Returns the settings of the last launch, or the defaults."""
    try:
        saved = json.loads(str(store().value("settings")))
        methods = tuple(name for name in saved["methods"] if name in METHODS)
        plain = {name: saved[name] for name in _PLAIN_SETTINGS}
        return reusable(Settings(decode_source(saved["search"]), methods, **plain))
    except (ValueError, TypeError, KeyError):
        return Settings()


def recent_files() -> list[Path]:
    """Returns the files and folders opened last, newest first."""
    return [Path(line) for line in str(store().value("recent", "")).splitlines()]


def remember_file(path: Path) -> None:
    """Puts the path at the top of the recent files."""
    paths = dict.fromkeys([path.absolute(), *recent_files()])
    store().setValue("recent", "\n".join(map(str, list(paths)[:_RECENT])))
