"""Keeps credentials out of logs and messages, which get passed around.

Cameras take passwords in the user part, the query and the path, often unescaped. So only what is
known to be harmless is shown: a URL's scheme, host and port.
"""

import re

HIDDEN = "[hidden]"
_URL = re.compile(r"\s*([A-Za-z][A-Za-z0-9+.-]*://)(.*)", re.DOTALL)
_HOST_THEN_REST = re.compile(
    r"(?:[^/?#]*@)?((?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::\d{1,5})?)([/?#][^@]*)?", re.DOTALL
)
"""With an @ after the host, nothing tells where a password that holds a slash ends."""
_MISTYPED_URL = re.compile(r"[@=?&]|^\s*[A-Za-z]{2,}:/")


def without_secrets(source: str) -> str:
    """A URL as far as it is safe to show. Other text is unchanged."""
    if "://" not in source:
        return source
    url = _URL.fullmatch(source)
    if url is None:
        return HIDDEN
    scheme, address = url[1], _HOST_THEN_REST.fullmatch(url[2])
    if address is None:
        return scheme + HIDDEN
    return scheme + address[1] + (f"/{HIDDEN}" if (address[2] or "").strip("/") else "")


def missing_source(source: str) -> str:
    """For a name that leads to no file, and so may be a camera's address with a slip in it."""
    return "by that name" if _MISTYPED_URL.search(source) else repr(source)
