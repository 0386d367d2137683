"""A long table, split into the outcomes that are fitted apart."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from spatialepi.atlas.fingerprints import digest
from spatialepi.epi.groups import Columns, find_columns, group_rows
from spatialepi.epi.substitutes import Substitutes, with_lost_note
from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.cells import distinct_text, to_floats
from spatialepi.spec.rows import plain_table

#: Every outcome's `name` has this form, and no other file in an atlas does.
NAME = re.compile(r"[a-z0-9-]+-[0-9a-f]{12}")
# Spaces and full stops, but for those within numbers: 1.1 is not 11.
_IDLE = re.compile(r"(?<!\d)\s|[\s.](?!\d)")


@dataclass(frozen=True, eq=False)
class Outcome:
    """The rows that share their values in the `by` columns."""

    #: Those values as text, by column.
    label: dict[str, str]
    table: pd.DataFrame
    positions: np.ndarray
    #: For the whole table's expected counts, where `expected_counts` made them.
    substitutes: Substitutes | None = None

    @property
    def rows(self) -> pd.DataFrame:
        """Its rows, with no trace of the other outcomes in their index or categories."""
        rows = self.table.iloc[self.positions].reset_index(drop=True)
        for column in rows.select_dtypes("category"):
            rows[column] = rows[column].cat.remove_unused_categories()
        if self.substitutes:
            rows.attrs.update(self.substitutes.at(self.positions).note)
        return rows

    @property
    def title(self) -> str:
        """The label in words. A code such as F or 12 needs its column's name to mean anything."""
        return ", ".join(
            value if re.search(r"[^\W\d]{3}", value) else f"{column} {value}"
            for column, value in self.label.items()
        )

    @cached_property
    def name(self) -> str:
        """A file name that any system takes. The digest keeps ``A/B`` apart from ``a b``."""
        letters = unicodedata.normalize("NFKD", " ".join(self.label.values()))
        words = re.findall("[a-z0-9]+", letters.encode("ascii", "ignore").decode().lower())
        return f"{'-'.join(words)[:50].rstrip('-') or 'outcome'}-{digest(self.label)[:12]}"

    def seed(self, base: int) -> int:
        """Return a seed that depends only on the atlas's own and on the label."""
        return int(digest(base, self.label), 16) % 2**31

    def fingerprint(self, counts: str) -> str:
        """Digest the rows. A count is the same whether or not other outcomes make `counts` text."""
        rows = self.rows
        codes, text = distinct_text(rows[counts])
        numbers = to_floats(text)
        rows[counts] = text.where(np.isnan(numbers), numbers.astype(str)).to_numpy()[codes]
        return digest(rows)


def split(data: pd.DataFrame, by: Columns) -> tuple[pd.DataFrame, list[Outcome]]:
    """Return each outcome's values of `by`, in sorted order, and the outcomes."""
    table = plain_table(data)
    table.attrs = with_lost_note(data).attrs
    columns = find_columns(table, by, "by")
    if not columns:
        raise InputError("Name the columns that tell the outcomes apart, with by=.")
    groups = group_rows(table[columns].apply(trimmed), columns)
    for column in columns:
        _warn_of_respellings(groups.keys[column])
    labels = groups.keys.astype("str").rename(columns=str).to_dict("records")
    order = np.argsort(groups.codes, kind="stable")
    positions = np.split(order, np.cumsum(np.bincount(groups.codes))[:-1])
    floats = (values.to_numpy(float) for _, values in table.select_dtypes("float").items())
    note = next(filter(None, (Substitutes.of(table.attrs, values) for values in floats)), None)
    parts = zip(labels, positions, strict=True)
    return groups.keys, [Outcome(label, table, own, note) for label, own in parts]


def trimmed(values: pd.Series) -> pd.Series:
    """Make labels that read alike the same; numbers and categories keep their own order."""
    if values.dtype.kind != "O" or values.dtype == "category":
        return values
    text = values.astype("str")
    plain = {
        label: unicodedata.normalize("NFC", " ".join(label.split()))
        for label in text.dropna().unique()
    }
    return text.map(plain).astype("str")


def _warn_of_respellings(values: pd.Series) -> None:
    """A slip of the shift key would take rows from one outcome and make another of them."""
    labels = values.astype("str").drop_duplicates()
    folded = labels.str.normalize("NFKC").map(lambda label: _IDLE.sub("", label.casefold()))
    if len(alike := labels[folded.duplicated(keep=False)]):
        warn(
            f"Column {values.name!r} has labels that differ only in case, spaces or full stops: "
            f"{first_few(alike)}. They are fitted apart; if they mean the same, spell them alike."
        )
