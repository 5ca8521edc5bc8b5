"""Trust for https and rtsps. PyAV's wheels look for certificates where their builder had them."""

import base64
import ssl
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import Request, urlopen

import certifi

from tracker.media.outputs import PathLike
from tracker.media.reading import reading

_SECURE = ("https:", "rtsps:", "rtmps:", "tls:")
_PLAYLISTS = (".m3u8", ".mpd")


def is_secure(address: str) -> bool:
    return address.lower().startswith(_SECURE)


def trusting(
    address: str, ca_file: PathLike | None, timeout: float
) -> tuple[dict[str, str], Callable[..., Any] | None]:
    """The options and the `io_open` with which `av.open` verifies this address."""
    if not is_secure(address):
        return {}, None
    if ca_file is None and sys.platform != "linux":  # there FFmpeg asks the system
        return {"tls_verify": "1"}, None
    ca_file = ca_file or ssl.get_default_verify_paths().cafile or certifi.where()
    with reading(ca_file, "a certificate", "give a PEM file"):
        context = ssl.create_default_context(cafile=ca_file)
    if not address.partition("?")[0].lower().endswith(_PLAYLISTS):
        return {"tls_verify": "1", "ca_file": str(ca_file)}, None
    # FFmpeg does not pass `ca_file` on to a playlist's segments, so Python fetches them.
    return {"http_persistent": "0"}, lambda url, *_: _fetch(url, context, timeout)


def _fetch(url: str, context: ssl.SSLContext, timeout: float) -> Any:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https"):
        raise OSError("the playlist names something that is not on the web")
    login, _, host = parts.netloc.rpartition("@")
    request = Request(parts._replace(netloc=host).geturl())
    if login:
        secret = base64.b64encode(unquote(login).encode()).decode()
        request.add_unredirected_header("Authorization", f"Basic {secret}")
    return urlopen(request, timeout=timeout, context=context)
