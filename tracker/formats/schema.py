"""JSON, parsed and then checked against a schema by msgspec."""

import json
import re
from typing import Any, TypeVar

import msgspec

from tracker.errors import TrackerError

T = TypeVar("T")


def parse_json(data: bytes | str, where: str, **options: Any) -> Any:
    """`where` names the file in messages, and `options` are those of `json.loads`."""
    try:
        return json.loads(data, **options)
    except json.JSONDecodeError as error:
        raise TrackerError(
            f"{where}: not JSON at line {error.lineno}, column {error.colno} ({error.msg.lower()});"
            " use double quotes, and no comments or trailing commas"
        ) from error
    except (ValueError, RecursionError) as error:
        raise TrackerError(f"{where}: not JSON in UTF-8; save it as that") from error


def checked(document: Any, schema: type[T], where: str, remedy: str) -> T:
    """A fault is named by its place, such as `objects[0].keyframes[2]`. `"12"` serves for 12."""
    try:
        return msgspec.convert(document, schema, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause, _, place = str(error).replace("`", "'").partition(" - at '$")
        cause = re.sub(r"^Object (contains )?", "", cause)
        place = place.strip(".'")
        raise TrackerError(
            f"{where}{', ' * bool(place)}{place}: {cause[0].lower()}{cause[1:]}; {remedy}"
        ) from error
