"""HTTP requests that identify ContactScope to the server."""

from http.client import HTTPException, HTTPResponse
from urllib.error import URLError
from urllib.request import Request, urlopen

from engine import __version__
from engine.runtime.errors import InputError

NETWORK_ERRORS = (URLError, HTTPException, ConnectionError, TimeoutError)
_TIMEOUT_SECONDS = 20


def request(
    url: str, data: bytes | None = None, headers: dict[str, str] | None = None, contact: str = ""
) -> HTTPResponse:
    """Returns the open response to a GET, or to a POST of `data`. `contact` is added to the user agent."""
    if not url.startswith(("http://", "https://")):
        raise InputError(f"“{url}” is not a web address. Give one that starts with https://.")
    agent = {"User-Agent": f"contactscope/{__version__} {contact}".strip()}
    return urlopen(Request(url, data, agent | (headers or {})), timeout=_TIMEOUT_SECONDS)
