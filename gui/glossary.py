"""Adds the manual's explanations of its terms to tooltips."""

import re
from functools import cache
from html import escape

from contactscope.manual import FOLDER


@cache
def _entries() -> list[tuple[re.Pattern[str], str]]:
    """Returns, for each row of the glossary, a pattern for any of its terms, and its paragraph as HTML."""
    rows = re.findall(r"(?m)^\| (.+?) \| (.+?) \|$", (FOLDER / "glossary.md").read_text("utf-8"))
    entries = []
    for terms, meaning in rows[1:]:
        any_term = "|".join(map(re.escape, terms.split(", ")))
        pattern = re.compile(rf"(?<![\w/])({any_term})(?![\w/])", re.IGNORECASE)
        entries.append((pattern, f"<p><b>{escape(terms)}</b>: {escape(meaning.replace('`', ''))}</p>"))
    return entries


def explained(tip: str, shown: str) -> str:
    """Returns a tooltip with `tip` taken literally, and then the meanings of the terms in the text `shown`."""
    found = [(match.start(), paragraph) for pattern, paragraph in _entries() if (match := pattern.search(shown))]
    return f"<qt>{escape(tip)}{''.join(paragraph for _, paragraph in sorted(found))}</qt>"
