"""An intervention's effects that differ between areas or groups."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from spatialepi.errors import InputError
from spatialepi.spec.context import Context
from spatialepi.spec.term import Term
from spatialepi.spec.terms import term_function


def departures(
    context: Context,
    vary: str | bool,
    name: str,
    column: Callable[[pd.DataFrame], np.ndarray],
) -> Term:
    """State each group's departure from the coefficient `name` of a design column.

    Areas with neighbours get BYM2 departures, and other groups independent ones. The default
    prior is set by the column's largest value, so that it means the same for days as for years.
    """
    statement = context.statement
    group = statement.id if vary is True else context.column(vary)
    if group is None:
        raise InputError("vary= must name the column of areas or groups, as in vary=id.")
    smooth = statement.known_ids is not None and statement.id in (None, group)
    scaled = replace(context, unit=context.unit / abs(column(context.data)).max())
    term = term_function("bym2" if smooth else "iid")(scaled, group, name=name)

    blocks = tuple(
        replace(block.times(column, "intervention"), name=f"{block.name}_departure")
        for block in term.blocks
    )
    wording = f"varying by {group}" + (" with spatial smoothing" if smooth else "")
    return replace(term, description=wording, blocks=blocks)
