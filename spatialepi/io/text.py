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


def read_utf8(path: Path, encoding: str | None = None) -> bytes:
    """Return a text file's content, unpacked if its suffix says that it is compressed."""
    raw = _load(path).removesuffix(b"\x1a")  # how DOS programs end a file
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
    return content


def encoding_of(raw: bytes, among: tuple[str, ...] = _ENCODINGS) -> str | None:
    """Name the encoding, by default one that spreadsheets save in; None if it is not text."""
    return chardet.detect(raw, max_bytes=sys.maxsize, include_encodings=among)["encoding"]


def count_lines(content: bytes) -> int:
    """Count the line feeds, several times quicker than ``bytes.count`` does."""
    codes = np.frombuffer(content, dtype=np.uint8)
    blocks = np.array_split(codes, len(codes) // BLOCK + 1)
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _load(path: Path) -> bytes:
    """Read in blocks, so that a file past a limit is refused before it fills the memory."""
    content, lines = io.BytesIO(), 0
    with pa.input_stream(path) as stream:
        while block := stream.read(BLOCK):
            content.write(block)
            lines += count_lines(block)
            require_rows(lines - _NOT_DATA, "It")
            require_reading_memory(3 * max(path.stat().st_size, content.tell()))
    return content.getvalue()
