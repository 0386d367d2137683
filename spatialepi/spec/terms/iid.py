"""``iid(group, ...)``: an independent effect for each combination of the columns."""

import numpy as np
import pandas as pd

from spatialepi.gmrf.components import indicator
from spatialepi.gmrf.field import independent
from spatialepi.io.ids import clean_ids
from spatialepi.spec.context import Context
from spatialepi.spec.rows import require_complete
from spatialepi.spec.term import Block, Placement, Role, Term


def term(context: Context, group: str, *more: str, name: str) -> Term:
    """State effects that are Normal(0, sigma). A group that the fit never saw draws a new one."""
    columns = [context.column(column) for column in (group, *more)]
    require_complete(context.data, columns)
    levels = context.data[columns][~_keys(context.data, columns).duplicated()]
    levels = levels.sort_values(columns, key=lambda c: c.astype(str) if c.dtype == object else c)
    known = _keys(levels, columns)

    def place(rows: pd.DataFrame) -> Placement:
        require_complete(rows, columns)
        keys = _keys(rows, columns)
        positions = known.get_indexer(keys)
        unseen = positions < 0
        codes, new = keys[unseen].factorize() if unseen.any() else (np.empty(0, int), ())
        positions[unseen] = len(known) + codes
        return Placement(
            indicator(positions, len(known) + len(new)),
            lambda rng, effects, values: rng.standard_normal((len(new), effects.shape[1])),
        )

    sigma = context.sigma(f"{name}_sigma")
    labels = levels.set_index(columns).index
    role = _role(context, columns)
    block = Block(name, role, independent(len(known)), labels, place, lambda v: v[sigma.name])
    return Term(name, f"independent effects by {' and '.join(columns)}", (sigma,), (block,))


def _keys(rows: pd.DataFrame, columns: list[str]) -> pd.MultiIndex:
    """Compare groups as text, so that 7, 7.0 and "7" are one group."""
    return pd.MultiIndex.from_arrays([clean_ids(rows[column]) for column in columns])


def _role(context: Context, columns: list[str]) -> Role:
    statement = context.statement
    over_areas = statement.known_ids is not None and statement.id in columns
    if statement.time in columns:
        return "space_time" if over_areas else "time"
    return "spatial" if over_areas and len(columns) == 1 else "group"
