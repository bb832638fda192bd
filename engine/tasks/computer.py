"""What ContactScope keeps on this computer: its databases, its data folder, and settings as text."""

from contactscope.formats.result_schema import decode_source, encode_source
from contactscope.runtime.folders import data_folder
from contactscope.search.databases import add as add_database
from contactscope.search.databases import databases
from contactscope.search.databases import default_folder as database_folder
from contactscope.search.databases import install as install_database
from contactscope.search.databases import remove as remove_database
from contactscope.search.downloads import current_release

__all__ = [
    "add_database",
    "current_release",
    "data_folder",
    "database_folder",
    "databases",
    "decode_source",
    "encode_source",
    "install_database",
    "remove_database",
]
