"""What terms over time share: each row's step, and effects that continue past the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few, warn
from spatialepi.gmrf import series
from spatialepi.gmrf.components import indicator
from spatialepi.gmrf.field import Field
from spatialepi.gmrf.recursion import Recursion, white_noise
from spatialepi.io.ids import clean_ids, match_ids
from spatialepi.io.limits import require_memory
from spatialepi.spec.context import Context
from spatialepi.spec.hyperparameter import Hyperparameter
from spatialepi.spec.term import Block, Placement, Values
from spatialepi.timeline.axis import TimeAxis

_BYTES_PER_EFFECT = 2_000  # the least that a fit needs
#: Every time term reads the same table of rows, and one warning about it is enough.
_WARNED_OF: WeakValueDictionary[int, pd.DataFrame] = WeakValueDictionary()


@dataclass(frozen=True, eq=False)
class Clock:
    """Gives the step of any rows, and warns of those far from the outcomes that were seen."""

    column: str
    axis: TimeAxis
    first_seen: int
    last_seen: int

    def __call__(self, rows: pd.DataFrame) -> np.ndarray:
        steps = self.axis.positions(rows[self.column])
        seen = self.last_seen - self.first_seen + 1
        reach = max(steps.max() - self.last_seen, self.first_seen - steps.min())
        if reach > max(seen / 2, 1) and id(rows) not in _WARNED_OF:
            _WARNED_OF[id(rows)] = rows
            warn(
                f"The forecast reaches far past the data: {reach:,} periods, from {seen:,}. "
                "Its intervals assume that trends and seasons carry on unchanged."
            )
        return steps

    def centred(self, rows: pd.DataFrame) -> np.ndarray:
        """Return a column of steps from the middle of the axis."""
        return self(rows)[:, None] - (self.axis.size - 1) / 2


@dataclass(frozen=True, eq=False)
class Series:
    """The areas or groups that each have a path of their own through time."""

    ids: pd.Index
    positions: Callable[[pd.DataFrame], np.ndarray]


@dataclass(frozen=True, eq=False)
class Drift:
    """Marks a term that never returns to a baseline, and so can absorb an intervention."""

    clock: Clock
    recursion: Recursion


def clock(context: Context, t: str, fewest: int = 1) -> Clock:
    """Return the clock of a time column that has at least `fewest` periods."""
    column, axis = context.column(t), context.axis(t)
    axis.require(fewest)
    steps = axis.positions(context.data[column])
    seen = steps[context.observed] if context.observed.any() else steps
    return Clock(column, axis, int(seen.min()), int(seen.max()))


def area_series(context: Context, id: str, time: Clock) -> Series:
    """Return a series for each area of the graph."""
    column = context.column(id)
    ids = context.graph.ids.rename(column)
    return _affordable(Series(ids, lambda rows: context.area_positions(rows, column)), time)


def group_series(context: Context, group: str, time: Clock) -> Series:
    """Return a series for each value of a column, or for each area if it holds the areas' ids."""
    column, statement = context.column(group), context.statement
    if column == statement.id and statement.graph is not None:
        return area_series(context, column, time)
    if column == statement.id and statement.areas is not None:
        ids = statement.areas.index.rename(column)
    else:
        ids = pd.Index(clean_ids(context.data[column]).dropna().unique(), name=column).sort_values()
    return _affordable(Series(ids, lambda rows: match_ids(rows[column], ids, column=column)), time)


def walk_sigma(context: Context, name: str) -> Hyperparameter:
    """Return the scale of a walk, which may either follow a cycle or leave it to the noise."""
    return replace(context.sigma(f"{name}_sigma"), rough_and_smooth=(3.0, -4.0))


def walk_recursion(size: int, order: int) -> Recursion:
    """Return the rule that continues `series.random_walk`."""
    sd = (series.walk_scale(size, order) * series.walk_stride(size, order) ** 3) ** -0.5
    return Recursion(lambda values: {1: (1,), 2: (2, -1)}[order], white_noise(lambda values: sd))


def time_block(
    name: str,
    field: Field,
    time: Clock,
    recursion: Recursion,
    paths: Series | None = None,
    shape: tuple[str, ...] = (),
    *,
    reversible: bool = True,
) -> Block:
    """Return an effect for each step, or each series and step, scaled by ``{name}_sigma``."""
    labels = pd.Index(time.axis.labels, name=time.column)
    size, count = len(labels), 1 if paths is None else len(paths.ids)

    def place(rows: pd.DataFrame) -> Placement:
        steps = time(rows)
        path = 0 if paths is None else paths.positions(rows)
        before, after = max(-steps.min(), 0), max(steps.max() + 1 - size, 0)
        if before and not reversible:
            early = first_few(time.axis.labels_at(np.unique(steps[steps < 0])))
            raise InputError(f"{name} starts at {labels[0]}, and cannot predict {early}.")
        # New effects follow the block's own: for each series, the steps after and those before.
        outside = np.where(steps < 0, after - 1 - steps, steps - size)
        new = count * size + path * (before + after) + outside
        positions = np.where((steps >= 0) & (steps < size), path * size + steps, new)

        def draw_new(rng: np.random.Generator, effects: np.ndarray, values: Values) -> np.ndarray:
            draws = effects.shape[1]
            require_memory(32 * count * (before + after) * draws, "The forecast", "Shorten it.")
            fitted = effects.reshape(count, size, draws)
            later = recursion.extend(rng, fitted, values, after)
            earlier = recursion.extend(rng, fitted[:, ::-1], values, before)
            return np.concatenate([later, earlier], axis=1).reshape(-1, draws)

        design = indicator(positions, count * (size + before + after))
        return Placement(design, draw_new if before + after else None)

    return Block(
        name,
        "time" if paths is None else "space_time",
        field,
        labels if paths is None else pd.MultiIndex.from_product([paths.ids, labels]),
        place,
        lambda values: values[f"{name}_sigma"],
        shape,
    )


def _affordable(paths: Series, time: Clock) -> Series:
    require_memory(
        _BYTES_PER_EFFECT * len(paths.ids) * time.axis.size,
        f"An effect for each of {len(paths.ids):,} series in {time.axis.size:,} periods",
        f"Check {time.column!r} for a mistyped time, or use longer periods.",
    )
    return paths
