"""Keeps credentials out of logs and messages, which get passed around."""

import re


def without_secrets(source: str) -> str:
    """A URL without its user, password and query, where tokens go. Other text is unchanged."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", source) if "://" in source else source
