"""Text files as UTF-8, however they were saved."""

import codecs
import io
import sys
from pathlib import Path

import chardet
import numpy as np
import pyarrow as pa

from spatialepi.errors import InputError
from spatialepi.io.limits import require_reading_memory, require_rows

BLOCK = 1 << 24
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NOT_TEXT = "It is not a table. Save it as CSV, TSV, Excel or Parquet."
_NOT_DATA = 60  # lines of titles and notes


def read_utf8(path: Path, encoding: str | None = None) -> tuple[bytes, int]:
    """Return a text file's content, unpacked if its suffix says so, and its number of lines."""
    raw, lines = _load(path)
    raw = raw.removesuffix(b"\x1a")  # how DOS programs end a file
    if not (found := encoding or encoding_of(raw)):
        raise InputError(_NOT_TEXT)
    try:
        content = raw.decode(found).encode().removeprefix(codecs.BOM_UTF8)
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"It cannot be read as {found} text. Save it as CSV UTF-8, or name its encoding, "
            "such as encoding='cp1252'."
        ) from error
    if b"\0" in content:
        raise InputError(_NOT_TEXT)
    if not content or content.isspace():
        raise InputError("It is empty.")
    return content, lines


def encoding_of(raw: bytes, among: tuple[str, ...] = _ENCODINGS) -> str | None:
    """Name the encoding, by default one that spreadsheets save in; None if it is not text."""
    return chardet.detect(raw, max_bytes=sys.maxsize, include_encodings=among)["encoding"]


def _load(path: Path) -> tuple[bytes, int]:
    """Read in blocks, so that a file past a limit is refused before it fills the memory."""
    content, lines = io.BytesIO(), 0
    with pa.input_stream(path) as stream:
        while block := stream.read(BLOCK):
            content.write(block)
            # Several times quicker than bytes.count.
            lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            require_rows(lines - _NOT_DATA, "It")
            require_reading_memory(3 * max(path.stat().st_size, content.tell()))
    return content.getvalue(), lines
