"""CDC WONDER exports, whose footer says what the cells and the absent rows mean."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.columns import column_key, find_column
from spatialepi.io.ids import clean_ids, match_ids

_COUNTS = ("deaths", "births", "count", "cases")
_MAY_HIDE = "wonder_may_hide"
_EXPORT_AGAIN = "Export it again with 'Show Zero Values' and 'Show Suppressed Values' ticked"


@dataclass(frozen=True)
class Footer:
    """The notes under an export, as one line in lower case; empty for any other table."""

    text: str

    @classmethod
    def from_lines(cls, lines: list[str]) -> "Footer":
        text = " ".join(" ".join(lines).lower().split())
        marks = r"wonder|query parameters|--- dataset:|show (?:suppressed|zero)|rows .* are hidden"
        return cls(text if re.search(marks, text) else "")

    @property
    def hidden(self) -> list[str]:
        """The kinds of row that were left out."""
        said = " ".join(re.findall(r"rows with ([^.]*) (?:are|were) hidden", self.text))
        return [kind for kind in ("zero", "suppressed") if kind in said]

    @property
    def not_shown(self) -> list[str]:
        """The kinds of row that the query would have left out, had there been any."""
        return re.findall(r"show (zero|suppressed)(?: values)?: false", self.text)

    def suppressed_range(self, counts: pd.Series) -> str | None:
        """Return what "Suppressed" stands for, where the data set's rule is known."""
        stated = re.search(r"(?:fewer|less) than ([0-9]+) (?:cases|deaths|births)", self._rule)
        zeros = (counts == "0").any()
        if stated:
            return f"{int(zeros)}-{int(stated[1]) - 1}"
        if "cancer statistics" in self.text:
            return f"{int(zeros)}-15"
        if column_key(counts.name) not in ("deaths", "births"):
            return None
        # Older exports suppress zeros too, which shows as many small counts and never a zero.
        many = (counts == "Suppressed").sum() >= 20
        zeros_too = many and not zeros and "zero" not in self.hidden + self.not_shown
        return "0-9" if zeros_too else "1-9"

    @property
    def _rule(self) -> str:
        sentences = self.text.split(". ")
        return " ".join(s for s in sentences if "suppress" in s and not re.search(r"\brate", s))


def without_notes(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the totals that a leading Notes column marks, and the column if it is then empty."""
    if table.columns[0] != "Notes" or table.shape[1] == 1:
        return table
    table = table[table["Notes"] != "Total"]
    return table if (table["Notes"] != "").any() else table.drop(columns="Notes")


def translate_flags(table: pd.DataFrame, footer: Footer) -> pd.DataFrame:
    """Turn suppressed counts into ranges, and withheld rates and populations into blanks."""
    table = table.copy(deep=False)
    for name, cells in table.items():
        if column_key(name) not in _COUNTS:
            withheld = r"^(?:Suppressed|Unreliable)$| ?\(Unreliable\)$"
            table[name] = cells.str.replace(withheld, "", regex=True)
        elif bounds := footer.suppressed_range(cells):
            table[name] = cells.mask(cells == "Suppressed", bounds)
    return table


def account_for_hidden_rows(
    table: pd.DataFrame, footer: Footer, id: str | None, all_rows: pd.DataFrame | None
) -> pd.DataFrame:
    """Restore the rows that were left out, or refuse: they are the ones with the lowest counts."""
    kinds = footer.hidden or footer.not_shown
    if not kinds:
        return table
    if all_rows is not None:
        return _restore(table, footer, kinds, id, all_rows)
    what = " or ".join(kinds)
    if footer.hidden or _has_gaps(table):
        raise InputError(
            f"Its footer says that rows with {what} counts were left out, and fitting the rest "
            f"would overstate the rates. {_EXPORT_AGAIN}, or pass a table of every row's area, "
            "stratum and population as all_rows=."
        )
    table.attrs[_MAY_HIDE] = what
    warn(
        f"This CDC WONDER query leaves out any rows with {what} counts. If areas are absent, "
        f"their counts are low, not unknown. {_EXPORT_AGAIN}."
    )
    return table


def refuse_absent_areas(data: pd.DataFrame, absent: Collection[str]) -> None:
    """Refuse to treat areas as having no data where an export may have hidden their rows."""
    if len(absent) and _MAY_HIDE in data.attrs:
        raise InputError(
            f"Areas {first_few(absent)} have no rows, and this CDC WONDER export leaves out rows "
            f"with {data.attrs[_MAY_HIDE]} counts, so they are not missing at random. "
            f"{_EXPORT_AGAIN}, or remove areas that the query did not cover."
        )


def _groups(table: pd.DataFrame) -> list[str]:
    """Each variable that the query grouped by has a column for its label and one for its code."""
    keys = set(map(column_key, table.columns))
    return [name for name in table if f"{column_key(name)} code" in keys]


def _has_gaps(table: pd.DataFrame) -> bool:
    """Tell whether some area lacks a combination of period and stratum that another has."""
    places = [name for name in _groups(table) if re.search("(?i)county|state|region", name)]
    others = [name for name in _groups(table) if name not in places]
    if not places or not others:
        return False
    return len(table) < len(table[places].drop_duplicates()) * len(table[others].drop_duplicates())


def _restore(
    table: pd.DataFrame, footer: Footer, kinds: list[str], id: str | None, all_rows: pd.DataFrame
) -> pd.DataFrame:
    if id is None or not isinstance(all_rows, pd.DataFrame):
        raise InputError("all_rows= takes a DataFrame, and needs id= to match its rows.")
    spelling = {column_key(name): name for name in table}
    rows = all_rows.rename(columns=lambda name: spelling.get(column_key(name), name))
    counts = [name for name in table if column_key(name) in _COUNTS]
    rows = rows.drop(columns=counts, errors="ignore")
    rows[id] = clean_ids(rows[find_column(rows, id, "id")])
    known = pd.Index(rows[id].dropna().unique())
    table = table.assign(**{id: known[match_ids(table[id], known, column=id)]})
    absent = _with_twins(rows[_absent(table, rows, id)], table)
    restored = pd.concat([table, absent], ignore_index=True)
    for name in counts:
        written = table[name].astype("str")
        filling = _filling(footer.suppressed_range(written), kinds)
        cells = [*table[name], *[filling] * len(absent)]
        plain = filling == 0 and table[name].dtype.kind in "if"
        restored[name] = pd.Series(cells, dtype=None if plain else "str")
    return restored


def _absent(table: pd.DataFrame, rows: pd.DataFrame, id: str) -> np.ndarray:
    labels = [*_groups(table), *(name for name in table if column_key(name).endswith(" code"))]
    keys = [id, *(name for name in labels if name in rows and name != id)]
    present, wanted = (
        pd.MultiIndex.from_frame(frame[keys].apply(clean_ids)) for frame in (table, rows)
    )
    if present.has_duplicates or wanted.has_duplicates or not present.isin(wanted).all():
        raise InputError(
            f"all_rows= must list each row once, under the export's own names and values for "
            f"{first_few(_groups(table))}. It does not when matched by {first_few(keys)}."
        )
    return ~wanted.isin(present)


def _with_twins(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Give a label its code, or a code its label, where the export shows the pair."""
    for label in _groups(table):
        code = str(find_column(table, f"{label} code"))
        for given, wanted in (label, code), (code, label):
            if given in rows and wanted not in rows:
                pairs = table.drop_duplicates(given)
                twins = pairs[wanted].set_axis(clean_ids(pairs[given]))
                rows = rows.assign(**{wanted: clean_ids(rows[given]).map(twins)})
    return rows


def _filling(suppressed: str | None, kinds: list[str]) -> str | int:
    if "suppressed" not in kinds:
        return 0
    if suppressed is None:
        raise InputError(f"The range of its suppressed counts is not known. {_EXPORT_AGAIN}.")
    return "0-" + suppressed.partition("-")[2] if "zero" in kinds else suppressed
