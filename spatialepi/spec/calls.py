"""From a special term as written to the `Term` that it states."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, warn
from spatialepi.io.columns import numeric_column
from spatialepi.spec.context import Context
from spatialepi.spec.formula import Call
from spatialepi.spec.rows import require_complete
from spatialepi.spec.term import Block, Columns, Term
from spatialepi.spec.terms import term_function

type _Multiplier = Callable[[pd.DataFrame], np.ndarray]


def named_column(calls: Sequence[Call], argument: str) -> str | None:
    """Return the column that the first term with this argument (`id` or `t`) gives for it."""
    given = (_bind(call, None, "").arguments.get(argument) for call in calls)
    return next((column for column in given if column is not None), None)


def build_terms(calls: Sequence[Call], context: Context) -> list[Term]:
    """Build the terms. Where default names clash, the later ones are numbered: `iid_2`."""
    names = [str(call.kwargs["name"]) for call in calls if "name" in call.kwargs]
    terms = []
    for call in calls:
        name, number = call.function, 1
        while "name" not in call.kwargs and name in names:
            number += 1
            name = f"{call.function}_{number}"
        names.append(str(call.kwargs.get("name", name)))
        terms.append(_build(call, context, names[-1]))
    return terms


def _bind(call: Call, context: Context | None, name: str) -> inspect.BoundArguments:
    signature = inspect.signature(term_function(call.function))
    options = {key: value for key, value in call.kwargs.items() if key != "by"}
    try:
        bound = signature.bind(context, *call.args, **(options | {"name": name}))
    except TypeError as error:
        takes = ", ".join([*list(signature.parameters)[1:], "by"])
        raise InputError(f"In {call.text}: {error}. {call.function} takes {takes}.") from None
    for key, value in bound.arguments.items():
        if isinstance(signature.parameters[key].default, bool) and value not in (True, False):
            raise InputError(f"In {call.text}, {key} must be True or False.")
    return bound


def _build(call: Call, context: Context, name: str) -> Term:
    if call.kwargs.get("by") is None:
        bound = _bind(call, context, name)
        return term_function(call.function)(*bound.args, **bound.kwargs)
    column = context.column(call.kwargs["by"])
    multiplier = _multiplier(context, column)
    typical = np.sqrt(np.mean(multiplier(context.data) ** 2))
    if typical == 0:
        raise InputError(f"In {call.text}, column {column!r} is zero in every row.")
    plain = replace(call, kwargs=call.kwargs | {"by": None})
    term = _build(plain, replace(context, unit=context.unit / typical), name)
    if not term.blocks:
        raise InputError(f"{call.text} has no random effects, so it takes no by=.")
    return replace(
        term,
        description=f"{term.description} on the slope of {column}",
        blocks=tuple(_sloped_block(block, multiplier, column, context) for block in term.blocks),
        columns=tuple(_sloped_columns(columns, multiplier) for columns in term.columns),
    )


def _multiplier(context: Context, column: str) -> _Multiplier:
    """Read a slope's column. Time counts in steps from its middle, so its origin cannot matter."""
    values = context.data[column]
    dated = values.dtype.kind == "M" or isinstance(values.dtype, pd.PeriodDtype)
    if dated or column == context.statement.time:
        axis = context.axis(column)
        return lambda rows: axis.positions(rows[column]) - (axis.size - 1) / 2

    def read(rows: pd.DataFrame) -> np.ndarray:
        require_complete(rows, [column], context.statement.id)
        return numeric_column(rows, column)

    numbers = read(context.data)
    if abs(numbers.mean()) > 10 * numbers.std():
        warn(
            f"Column {column!r} lies far from zero, so a slope that varies acts much like an "
            f"intercept that varies. Centre the column, or pass time={column!r} if it is time."
        )
    return read


def _sloped_block(block: Block, multiplier: _Multiplier, column: str, context: Context) -> Block:
    if column != context.statement.time:
        return block.times(multiplier, "covariate")
    return block.times(multiplier, "space_time" if block.role == "spatial" else "time")


def _sloped_columns(columns: Columns, multiplier: _Multiplier) -> Columns:
    return replace(columns, values=lambda rows: columns.values(rows) * multiplier(rows)[:, None])
