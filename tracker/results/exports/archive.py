"""Writing a zip of very many small files. `zipfile` would keep a record of each in memory."""

import shutil
import struct
import tempfile
import zlib
from collections.abc import Iterable
from pathlib import Path

# The records of PKWARE's APPNOTE, sections 4.3 and 4.5.3. Zip64 lifts the limit of 65,535 files.
_VERSION, _UTF_8, _DEFLATE = 45, 1 << 11, 8
_DATE = 1 << 5 | 1  # 1 January 1980, so that the same labels give the same bytes
_UNIX, _MODE = 3 << 8, 0o100644 << 16  # unzip would read names from MS-DOS in its code page
_IN_ZIP64 = 0xFFFFFFFF


def write_zip(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """`files` are names and contents, each under 4 GB."""
    count = 0
    with path.open("wb") as stream, tempfile.TemporaryFile(dir=path.parent) as index:
        for title, data in files:
            name, packed = title.encode(), zlib.compress(data, wbits=-15)
            sizes = len(packed), len(data), len(name)
            entry = struct.pack(
                "<5H3IH", _VERSION, _UTF_8, _DEFLATE, 0, _DATE, zlib.crc32(data), *sizes
            )
            place = struct.pack("<HHQ", 1, 8, stream.tell())
            stream.write(b"PK\3\4" + entry + b"\0\0" + name + packed)
            index.write(struct.pack("<4sH", b"PK\1\2", _UNIX | _VERSION) + entry)
            index.write(struct.pack("<H6x2I", len(place), _MODE, _IN_ZIP64) + name + place)
            count += 1
        start, size = stream.tell(), index.tell()
        index.seek(0)
        shutil.copyfileobj(index, stream)
        totals = count, count, size, start
        stream.write(struct.pack("<4sQ2H8x4Q", b"PK\6\6", 44, _VERSION, _VERSION, *totals))
        stream.write(struct.pack("<4s4xQI", b"PK\6\7", start + size, 1))
        capped = *[min(count, 0xFFFF)] * 2, min(size, _IN_ZIP64), min(start, _IN_ZIP64)
        stream.write(struct.pack("<4s4x2H2I2x", b"PK\5\6", *capped))
