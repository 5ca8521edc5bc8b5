"""How every file is read: by what it declares, through the library made for it.

Where a file could mean two things, the reader raises a `ChoiceError` (see `selection.Axis`). What
the library raises or warns of stops here.
"""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from tracker.errors import TrackerError

_LIBRARIES = ("PIL", "imagecodecs", "pi_heif", "pillow_heif", "pydicom", "roifile", "tifffile")
_LONGEST_CAUSE = 160  # characters; some libraries quote whole headers

# They warn of flaws that they have coped with, or that get a line of ours. The filters come last,
# so a program's own take precedence; `catch_warnings` would not be safe on the decoding threads.
for _library in _LIBRARIES:
    logging.getLogger(_library).addHandler(logging.NullHandler())
    for _category in (UserWarning, RuntimeWarning):
        warnings.filterwarnings("ignore", category=_category, module=rf"{_library}\b", append=True)


@contextmanager
def reading(
    path: str | os.PathLike[str], kind: str, remedy: str = "check the file"
) -> Iterator[None]:
    """Turn whatever goes wrong in the block into one line that names the file.

    It catches everything, since parsers meet damaged files with every kind of exception.
    """
    try:
        yield
    except TrackerError:
        raise
    except FileNotFoundError:
        raise TrackerError(f"{path} does not exist; check the name") from None
    except Exception as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        if not cause or isinstance(error, LookupError | AttributeError | TypeError):
            cause = "part of it is missing or damaged"  # their own words describe only the code
        cause = cause[0].lower() + cause[1:] if cause[1:2].islower() else cause
        raise TrackerError(
            f"cannot read {path} as {kind}: {cause[:_LONGEST_CAUSE].rstrip('.')}; {remedy}"
        ) from error
