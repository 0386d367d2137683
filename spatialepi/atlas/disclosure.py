"""Totals that would undo the protection of small counts.

Each report shows its counts that are not small. If one outcome is the sum of others, as persons
are of males and females, a hidden count is the total less the ones that are shown.
"""

import numpy as np
import pandas as pd

from spatialepi.atlas.outcomes import Outcome
from spatialepi.epi.tallies import Tally
from spatialepi.errors import InputError
from spatialepi.io.cells import distinct_text, is_missing, to_floats
from spatialepi.io.columns import numeric_column
from spatialepi.spec.description import ModelSpec

#: Fewer cells than this could add up by chance.
_LEAST_CELLS = 3


def refuse_revealing_totals(outcomes: list[Outcome], example: ModelSpec, below: int) -> None:
    """Refuse an outcome that adds up the others in one `by` column and gives away a small count."""
    if example.family.outcome == "real" or not example.keys:
        return
    shown = [_counts(outcome, example, below) for outcome in outcomes]
    labels = pd.DataFrame([outcome.label for outcome in outcomes])
    for column in labels:
        others = [labels[other] for other in labels if other != column]
        for members in labels.groupby(others or np.zeros(len(labels))).indices.values():
            total = _revealing_total([shown[member] for member in members])
            if total is not None:
                raise InputError(
                    f"The outcome {outcomes[members[total]].title!r} is the sum of the others in "
                    f"column {column!r}, so its report would give away their hidden counts by "
                    "subtraction. Keep either the totals or the parts. For data that are already "
                    "public, give protect=None."
                )


def _counts(outcome: Outcome, example: ModelSpec, below: int) -> pd.DataFrame:
    """By area and period: the total, NaN unless it is exact, and whether a report hides it."""
    rows = outcome.rows
    codes, text = distinct_text(rows[example.outcome.column])
    counts, trials = to_floats(text)[codes], example.statement.trials
    limit = np.full(len(rows), np.inf) if trials is None else numeric_column(rows, trials)
    small = Tally(counts, counts, limit).small_either_way(below)
    marked = np.isnan(counts) & ~is_missing(text).to_numpy()[codes]
    cells = pd.DataFrame({"count": counts, "hidden": marked | small})
    return cells.groupby([rows[key].astype("str") for key in example.keys]).sum(skipna=False)


def _revealing_total(members: list[pd.DataFrame]) -> int | None:
    """Return which member, if any, is shown where just one of the parts that it sums is hidden."""
    if len(members) < 3:
        return None
    cells = pd.concat(members, axis=1, join="inner")
    counts, hidden = cells["count"].to_numpy(), cells["hidden"].to_numpy() > 0
    exact = counts[~np.isnan(counts).any(axis=1)]
    total = int(exact.sum(axis=0).argmax())
    adds_up = np.count_nonzero(exact[:, total]) >= _LEAST_CELLS and np.array_equal(
        2 * exact[:, total], exact.sum(axis=1)
    )
    solvable = (hidden.sum(axis=1) == 1) & ~hidden[:, total]
    return total if adds_up and solvable.any() else None
