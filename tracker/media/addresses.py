"""Network addresses, and how to name them without their passwords."""

import os
import re

# One slash is enough, since `Path` drops the second. A scheme is longer than a drive's letter.
_SCHEME = re.compile(r"([a-zA-Z][\w+.-]+):[/\\]{1,2}")
_CREDENTIALS = re.compile(r"(?<=..):.*@|\?.*=")


def is_url(text: str) -> bool:
    return bool(re.match(r"[a-zA-Z][\w+.-]+://", text))


def public_name(url: str) -> str:
    """The scheme and host alone, since cameras take passwords in the path and the query too."""
    scheme, _, rest = url.partition("://")
    authority, *after = re.split(r"[/?#\s]", rest, maxsplit=1)
    # With an @ further on, what looks like the host may be part of a password.
    host = authority.rpartition("@")[2]
    plain = "@" not in "".join(after) and re.fullmatch(r"([\w.-]+|\[[\w:.%]+\])(:\d+)?", host)
    return f"{scheme}://{host if plain else '...'}"


def redacted(name: str | os.PathLike[str]) -> str:
    """A name that is safe to show or store: a file's as it is, and an address without its secrets.

    It knows an address even after `Path` has mangled it or joined it to a folder.
    """
    text = os.fspath(name)
    if os.path.exists(text):  # noqa: PTH110  (Path.exists raises on some names)
        return text
    if scheme := _SCHEME.search(text):
        return public_name(f"{scheme[1]}://{text[scheme.end() :]}")
    return "an address with a password" if _CREDENTIALS.search(text) else text
