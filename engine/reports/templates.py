"""Fills in the HTML templates. Whatever is not marked as markup is escaped."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from contactscope import __version__
from contactscope.resources import TEMPLATES


def rendered(template: str, **values: object) -> str:
    """Returns the page."""
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(version=__version__, **values)
