"""Area ids: text, matched to the boundaries by value and never by position."""

import re

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.cells import distinct_text

TOTAL = (
    r"(?i)(?:(?:grand|sub|state|national)[ -]?)?(?:totals?|totale|totaal|totalt|gesamt|insgesamt)"
    r"(?: general| général| \(.*\))?:?|all (?:areas|counties|districts|regions)"
)
# ALL and SUM are also codes for Allegheny and Sumter.
MAYBE_TOTAL = rf"{TOTAL}|all|sum|summe|overall|statewide|totals? .*|.* totals?"
_ROUNDED = r"[0-9](?:[.,][0-9]+)?[eE]\+[0-9]+"


def clean_ids[Ids: (pd.Series, pd.Index)](values: Ids) -> Ids:
    """Return ids as trimmed text, with empty ones missing and ``1001.0`` as ``'1001'``."""
    codes, text = distinct_text(values)
    cleaned = _tidy(text).array.take(codes)
    if isinstance(values, pd.Index):
        return pd.Index(cleaned, name=values.name)
    return pd.Series(cleaned, index=values.index, name=values.name)


def _tidy(text: pd.Series) -> pd.Series:
    if text.str.contains("[.=']").any():  # rare, and rewriting is slow
        # ="01001" and '01001 are how exports stop a spreadsheet from dropping the zero.
        text = text.str.replace(r"""^(?:="(.*)"|'([0-9]+))$""", r"\1\2", regex=True)
        # Beside 101.1, the ending of 101.0 is part of the code.
        if not text.str.fullmatch(r"[0-9]+\.(?:[0-9]{2,}|[1-9])").any():
            text = text.str.replace(r"^(-?[0-9]+)\.0$", r"\1", regex=True)
    return text.where(text != "")


def id_keys(ids: pd.Series | pd.Index) -> pd.Index:
    """Reduce text ids to what survives a spreadsheet and retyping."""
    keys = pd.Index(ids).str.normalize("NFKC").str.lower().str.replace(r"\s+", " ", regex=True)
    keys = keys.str.replace("\u2019", "'").str.replace("[\u2010-\u2015]", "-", regex=True)
    keys = keys.str.replace(r"^([0-9]+)(?:\.0+|(\.[0-9]*[1-9])0*)$", r"\1\2", regex=True)
    return keys.str.replace(r"^0+([0-9]+(?:\.[0-9]+)?)$", r"\1", regex=True)


def match_ids(
    values: pd.Series | pd.Index, known: pd.Index, *, column: str, missing_ok: bool = False
) -> np.ndarray:
    """Return the position in `known` of each id in `values`.

    An id that differs from exactly one known id only in leading zeros, a decimal point, letter
    case or spacing is matched to it with a warning. Any other is an error that names `column`,
    or has the position -1 if `missing_ok`.
    """
    values = pd.Series(values)
    codes, text = distinct_text(values)
    positions = known.get_indexer(text)
    if (positions < 0).any():
        text = _tidy(text)
        positions = np.where(positions < 0, known.get_indexer(text), positions)
        _repair(positions, text, known, column)
    if not missing_ok and (positions < 0).any():
        _refuse_empty(values.index[text.isna().to_numpy()[codes]], column)
        raise InputError(_describe_unmatched(text[positions < 0], known, column))
    return positions[codes]


def _repair(positions: np.ndarray, text: pd.Series, known: pd.Index, column: str) -> None:
    lost = np.flatnonzero((positions < 0) & text.notna())
    if not lost.size:
        return
    keys = id_keys(known.astype("str"))
    unambiguous = np.flatnonzero(~keys.duplicated(keep=False))
    found = keys[unambiguous].get_indexer(id_keys(text.iloc[lost]))
    repaired = lost[found >= 0]
    positions[repaired] = unambiguous[found[found >= 0]]
    if repaired.size:
        warn(
            f"Column {column!r} spells {repaired.size:,} of its ids with other leading zeros, "
            f"decimals, letter case or spacing than expected: {text.iloc[repaired[0]]!r} "
            f"was matched to {known[positions[repaired[0]]]!r}, for example."
        )


def _refuse_empty(rows: pd.Index, column: str) -> None:
    if len(rows):
        raise InputError(
            f"Column {column!r} has no id in rows {first_few(rows)}. Fill in the ids, or remove "
            "those rows if they are totals or notes."
        )


def _describe_unmatched(unmatched: pd.Series, known: pd.Index, column: str) -> str:
    problem = f"Column {column!r} has ids that match no area: {first_few(unmatched.unique())}."
    if unmatched.str.fullmatch(MAYBE_TOTAL).any():
        total = unmatched[unmatched.str.fullmatch(MAYBE_TOTAL)].iloc[0]
        return f"{problem} {total!r} looks like a totals row, which is not an area: remove it."
    if re.fullmatch(_ROUNDED, unmatched.iloc[0]):
        return (
            f"{problem} A spreadsheet has rounded them to scientific notation. Export the table "
            "again with that column formatted as text."
        )
    rivals = known[id_keys(known.astype("str")).isin(id_keys(unmatched))]
    if len(rivals):
        return f"{problem} They could mean any of {first_few(rivals)}: spell them exactly."
    return (
        f"{problem} The areas' ids look like {first_few(known, 3)}. Check that both use the same "
        "kind of code and the same year's boundaries, and remove rows that are not areas."
    )
