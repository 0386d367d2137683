"""What `se.fit_many` returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spatialepi.analysis.fitting import Fit, load
from spatialepi.atlas.outcomes import trimmed
from spatialepi.atlas.plans import Entry, Plan
from spatialepi.errors import InputError, first_few
from spatialepi.reporting.sentences import plural

_MOST_NOTES = 10


@dataclass(frozen=True, eq=False, repr=False)
class Atlas:
    """A finished atlas.

    Attributes
    ----------
    estimates
        Every outcome's estimates: the `by` columns, then a report's table of estimates.
    """

    _plan: Plan
    estimates: pd.DataFrame

    @property
    def index(self) -> Path:
        """The index page. Its folder is the one to send."""
        return self._plan.folders.index

    @property
    def outcomes(self) -> pd.DataFrame:
        """A row for each outcome, for the analyst: its messages may quote counts.

        After the `by` columns come `status` ("done", "unconverged" or "failed"), `reused`
        (whether an earlier run made the fit), `seed`, `problem`, `notes`, and the paths of the
        `report` and the `fit`.
        """
        return outcomes_table(self._plan)

    @property
    def problems(self) -> dict[str, str]:
        """Why each outcome that failed or did not converge did so, by its title."""
        return {e.outcome.title: _problem(e) for e in self._plan.entries if e.status != "done"}

    def fit(self, *label: Any) -> Fit:
        """Load the protected fit of the outcome with these values of `by`, or a tuple of them."""
        label = label[0] if len(label) == 1 and isinstance(label[0], tuple) else label
        entries = {tuple(entry.outcome.label.values()): entry for entry in self._plan.entries}
        keys = self._plan.keys.itertuples(index=False, name=None)
        by_value = zip(keys, self._plan.entries, strict=True)
        as_text = tuple(trimmed(pd.Series(list(map(str, label)), dtype="str")))
        entry = entries.get(as_text) or next((e for k, e in by_value if k == label), None)
        if entry is None:
            raise InputError(f"There is no outcome {label}. There are {first_few(entries)}.")
        if entry.failure is not None:
            raise InputError(f"{entry.outcome.title!r} has no fit. {entry.failure.detail}")
        return load(self._plan.folders.fit(entry.outcome.name))

    def __repr__(self) -> str:
        entries, folders = self._plan.entries, self._plan.folders
        counts = {
            "fitted": sum(entry.fitted for entry in entries),
            "reused": sum(map(_is_reused, entries)),
            "failed": sum(entry.status == "failed" for entry in entries),
        }
        tally = ", ".join(f"{count:,} {word}" for word, count in counts.items() if count)
        if unconverged := sum(entry.status == "unconverged" for entry in entries):
            tally += f"; {unconverged:,} did not converge"
        return (
            f"Atlas of {plural(len(entries), 'outcome')}: {tally}.\n"
            f"To read and send: {folders.public} (open {folders.index.name})\n"
            f"Not to send, since the fits hold the data: {folders.private}"
        )


def outcomes_table(plan: Plan) -> pd.DataFrame:
    """List the outcomes as they stand."""
    rows = [
        {
            "status": entry.status,
            "reused": _is_reused(entry),
            "seed": entry.seed,
            "problem": _problem(entry),
            "notes": " ".join(entry.summary.notes) if entry.summary else "",
            "report": str(plan.folders.report(entry.outcome.name)) if entry.summary else "",
            "fit": str(plan.folders.fit(entry.outcome.name)) if entry.summary else "",
        }
        for entry in plan.entries
    ]
    return _labelled(plan.keys, pd.DataFrame(rows))


def estimates_table(plan: Plan) -> pd.DataFrame:
    """Stack the estimates of the outcomes that have any."""
    tables = {k: e.record.estimates() for k, e in enumerate(plan.entries) if e.summary}
    if not tables:
        return plan.keys.iloc[:0]
    owners = np.repeat(list(tables), [len(table) for table in tables.values()])
    stacked = pd.concat(tables.values(), ignore_index=True)
    stacked.attrs = {}
    return _labelled(plan.keys.iloc[owners].reset_index(drop=True), stacked)


def gathered_notes(plan: Plan) -> list[str]:
    """Give each warning about the data once, with the outcomes that it concerns."""
    concerned: dict[str, list[str]] = {}
    for entry in plan.entries:
        for note in entry.summary.notes if entry.summary else ():
            concerned.setdefault(note, []).append(entry.outcome.title)
    notes = [f"For {first_few(titles, 3)}: {note}" for note, titles in concerned.items()]
    rest = f"{plan.folders.listing} has {len(notes) - _MOST_NOTES:,} more notes on the data."
    return notes[:_MOST_NOTES] + [rest] * (len(notes) > _MOST_NOTES)


def _labelled(keys: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """The user's columns keep their names; one of ours that is called the same gains a ``_``."""
    return pd.concat([keys, table.rename(columns={name: f"{name}_" for name in keys})], axis=1)


def _is_reused(entry: Entry) -> bool:
    return entry.summary is not None and not entry.fitted


def _problem(entry: Entry) -> str:
    if entry.failure is not None:
        return entry.failure.detail
    return entry.summary.verdict if entry.summary else ""
