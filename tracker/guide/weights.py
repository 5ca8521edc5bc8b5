"""The makers' weights: from a folder that the user names, or from the Hugging Face Hub."""

import hashlib
import os
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from tracker.errors import TrackerError

REPOSITORY = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
FILE = "model.safetensors"
_SHA256 = "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7"
_PATIENCE = 5  # seconds for the hub to answer; its own client would retry for half a minute
_COPY = "`tracker download FOLDER` on a machine that is online"


def fetch_weights(notify: Callable[[str], None] | None = None) -> Path:
    """A file of weights whose checksum is right. `notify` gets one line before a download."""
    if not (folder := os.environ.get("TRACKER_GUIDE")):
        return fetch_from_hub(notify)
    path = Path(folder).expanduser() / FILE
    if not is_whole(path):
        fault = "a damaged" if os.path.lexists(path) else "no readable"
        raise TrackerError(f"TRACKER_GUIDE={folder} holds {fault} {FILE}; make it with {_COPY}")
    return path


def fetch_from_hub(notify: Callable[[str], None] | None = None) -> Path:
    """The copy in the hub's cache, which is downloaded if it is missing or damaged."""
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    if isinstance(cached, str) and is_whole(Path(cached)):
        return Path(cached)
    try:
        address = hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION)
        hub.get_hf_file_metadata(address, token=False, timeout=_PATIENCE)
        if notify:
            notify(f"Downloading the guide, once: {REPOSITORY} (156 MB, Apache-2.0).")
        path = hub.hf_hub_download(
            REPOSITORY, FILE, revision=REVISION, token=False, force_download=bool(cached)
        )
    except Exception as error:  # the hub passes on the errors of whichever HTTP library it uses
        cause = (str(error).splitlines() or [type(error).__name__])[0].split(". ")[0]
        raise TrackerError(
            f"the guide could not be downloaded ({cause}); connect and run `tracker download`, "
            f"or set TRACKER_GUIDE to a copy made with {_COPY}"
        ) from error
    if not is_whole(Path(path)):
        raise TrackerError("the guide was damaged on its way here; run `tracker download`")
    return Path(path)


def is_whole(path: Path) -> bool:
    """Whether this file is the makers' weights, to the byte."""
    try:
        status = path.stat()
        return _checksum(path, status.st_size, status.st_ctime_ns) == _SHA256
    except OSError:
        return False


@lru_cache(maxsize=4)
def _checksum(path: Path, size: int, changed: int) -> str:
    """`size` and `changed` are here so that an altered file is read again."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
