"""Numbers as they are written with either decimal mark, and codes that only look like them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from spatialepi.errors import InputError
from spatialepi.io.cells import NUMBER, is_missing, to_floats
from spatialepi.io.counts import HIDDEN

EITHER_WAY = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
_SPACERS = " \u00a0\u202f\u2009'\u2019"
_DECORATION = "^[$£€] ?|[ \u00a0\u202f]?[%€]$"
_OTHER = {".": ",", ",": "."}
# Leading zeros, and more digits than a float holds, mark a code.
_CODE = r"0[0-9]+|[0-9]{16,}"
_is_measurement = re.compile(r"-?[0-9]+\.[0-9]{4,}").fullmatch
_YEAR_AND_PART = r"(?:19|20)[0-9]{2}\.(?:0?[1-9]|[1-4][0-9]|5[0-3])"


def _written_with(decimal: str) -> str:
    spacer = f"[{_OTHER[decimal]}{_SPACERS}]"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else ""
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{spacer}[0-9]{{3}})+{lakhs})"
    return f"[+-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?[0-9]+)?"


def with_numbers(table: pd.DataFrame, decimal: str | None, usual: str | None) -> pd.DataFrame:
    """Turn each column of text that holds numbers into numbers, and empty cells into missing.

    ``1,234`` is read as the column's other cells show, or else by the user's `decimal`, the
    other columns or the format's `usual` mark, in that order; never by guess.
    """
    readings = {name: _Column(text) for name, text in table.items()}
    shown = {reading.mark for reading in readings.values()} - {None}
    shared = shown.pop() if len(shown) == 1 else usual
    typed = {
        name: reading.typed(reading.mark or decimal or shared) for name, reading in readings.items()
    }
    return pd.DataFrame(typed, index=table.index, copy=False)


class _Column:
    """One column's distinct cells, and the decimal mark that they prove."""

    def __init__(self, text: pd.Series) -> None:
        self.text = text
        self.floats = _plain_decimals(text)
        self.mark: str | None = "."
        if self.floats is not None:
            return
        encoded = pc.dictionary_encode(pa.chunked_array(pa.array(text))).combine_chunks()
        self.codes = encoded.indices.to_numpy()
        self.cells = pd.Series(encoded.dictionary, dtype="str")
        self.bare = self.cells.str.replace(_DECORATION, "", regex=True).str.replace("\u2212", "-")
        self.fits = {mark: self.bare.str.fullmatch(_written_with(mark)) for mark in _OTHER}
        self.missing = is_missing(self.cells)
        self.numeric = self._holds_numbers()
        proven = [mark for mark in _OTHER if (self.fits[mark] > self.fits[_OTHER[mark]]).any()]
        self.mark = proven[0] if self.numeric and len(proven) == 1 else None
        self.mixed = len(proven) == 2

    def _holds_numbers(self) -> bool:
        number = self.fits["."] | self.fits[","]
        if not number.any() or self.cells.str.fullmatch(_CODE).any():
            return False
        if self.cells[~self.missing].str.fullmatch(_YEAR_AND_PART).all():
            return False  # 2020.10 is October, and 2020.1 January
        words = self.cells[~number & ~self.missing]
        few = len(words) <= number.sum()
        return few or (~words.str.lower().str.fullmatch(HIDDEN)).sum() <= number.sum()

    def typed(self, mark: str | None) -> object:
        if self.floats is not None:
            return self.floats
        if not self.numeric:
            return self._words().take(self.codes)
        plain = self.cells if self.mixed else self._plain(mark or self._mark_by_shape())
        plain = plain.mask(self.missing)
        if not plain.dropna().str.fullmatch(NUMBER).all():
            return plain.array.take(self.codes)
        whole = plain.str.fullmatch(r"[+-]?[0-9]{1,15}").all()
        return to_floats(plain).astype(np.int64 if whole else float)[self.codes]

    def _words(self) -> pd.api.extensions.ExtensionArray:
        truth = self.cells.str.lower().map({"true": True, "false": False})
        if self.missing.all() and not self.cells.isin(["NA"]).any():
            return pd.array(np.full(len(self.cells), np.nan), dtype=np.float64)
        if truth.notna().any() and truth[~self.missing].notna().all():
            return truth.astype("boolean" if self.missing.any() else bool).array
        return self.cells.mask(self.cells == "").array

    def _plain(self, mark: str) -> pd.Series:
        """Rewrite the numbers as Python writes them, and leave the other cells."""
        digits = self.bare.str.replace(f"[{_OTHER[mark]}{_SPACERS}]", "", regex=True)
        digits = digits.str.replace(",", ".")
        digits = digits.mask(self.cells.str.endswith("%"), digits + "e-2")
        return digits.where(self.fits[mark], self.cells)

    def _mark_by_shape(self) -> str:
        """Beside 950, 1.200 is thousands: as a decimal it would be 1.2, or 950 be 950.000."""
        unclear = self.bare[self.bare.str.fullmatch(EITHER_WAY)]
        if unclear.empty:
            return "."
        separator = unclear.iloc[0][-4]
        if self.bare.str.fullmatch(r"[+-]?[0-9]{4,}").any():
            return separator
        whole = self.bare.str.fullmatch(r"[1-9][0-9]{0,2}").any()
        if whole and (unclear.str.endswith("0").any() or len(unclear) >= 5):
            return _OTHER[separator]
        line = self.text.index[(self.codes == unclear.index[0]).argmax()]
        raise InputError(
            f"In column {self.text.name!r}, {unclear.iloc[0]!r} (line {line}) could have a "
            "decimal mark or a thousands separator, and no other cell shows which. Pass "
            "decimal=',' or decimal='.' to say which is the decimal mark."
        )


def _plain_decimals(text: pd.Series) -> np.ndarray | None:
    """Convert a column of measurements directly: their values seldom repeat."""
    top = text.array[:200].to_numpy(na_value="")
    if not any(map(_is_measurement, top)) or any(map(re.compile(_CODE).fullmatch, top)):
        return None
    try:
        floats = pc.cast(pa.array(text), pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return np.array(floats)
