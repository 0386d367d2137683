"""The rows, areas or groups that a table reports on, and the rates that they are set against."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.epi.direct import AgeCells, age_cells
from spatialepi.epi.groups import Columns, Groups, group_rows
from spatialepi.epi.options import checked_positive
from spatialepi.epi.standards import Standard
from spatialepi.errors import InputError
from spatialepi.results.posterior import Posterior
from spatialepi.results.rates import poolable_groups, pooling_weights

#: A number, or "overall".
type Threshold = float | str

# About this many values are held at a time.
_BLOCK = 2**21


@dataclass(frozen=True, eq=False)
class Units:
    """Groups of a fit's rows, each with a rate that is a weighted sum of theirs."""

    fit: Posterior
    groups: Groups
    #: Units by rows.
    weights: sp.csr_array
    #: The positions of the units that have a rate: one that lacks an age band has none.
    known: np.ndarray
    cells: AgeCells | None = None

    def rates(self, some: np.ndarray) -> np.ndarray:
        """Return the draws of some units' rates."""
        return self.fit.predictor.combined(self.weights[some])

    def collect(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Call a function with blocks of positions, and join its results; NaN for the rest."""
        found = np.concatenate([function(some) for some in blocks(self.known, self.fit)])
        values = np.full((len(self.groups), *found.shape[1:]), np.nan)
        values[self.known] = found
        return values

    def periods(self) -> Groups:
        """Group the rows by period if the units are several to a period, and else all together."""
        spec, columns = self.fit.spec, list(self.groups.keys)
        return group_rows(spec.data, spec.time if spec.time in columns and columns[1:] else None)

    def within(self, wider: Groups) -> np.ndarray:
        """Return the wider group in which each unit lies."""
        codes = np.empty(len(self.groups), np.intp)
        codes[self.groups.codes] = wider.codes
        return codes

    def reference(self, threshold: Threshold, per: float) -> Callable[[np.ndarray], np.ndarray]:
        """Return a function from positions to a number, or to the draws of the overall rate."""
        if (level := fixed_level(threshold, per)) is not None:
            return lambda some: np.array(level)
        periods = self.periods()
        cells = None if self.cells is None else replace(self.cells, groups=periods)
        overall = _weighted(self.fit, periods, cells).rates(np.arange(len(periods)))
        own = self.within(periods)
        return lambda some: overall[own[some]]


def blocks(positions: np.ndarray, fit: Posterior) -> Iterator[np.ndarray]:
    """Split positions so that the draws of each part take little memory."""
    step = _BLOCK // fit.draws.count + 1
    return (positions[first : first + step] for first in range(0, len(positions), step))


def fixed_level(threshold: Threshold, per: float) -> float | None:
    """Return a threshold as a rate per unit of exposure, or None for the overall rate."""
    per = checked_positive(per, "per")
    if isinstance(threshold, str) and threshold == "overall":
        return None
    if not isinstance(threshold, Real) or not np.isfinite(threshold):
        raise InputError(f'The threshold must be a number or "overall", not {threshold!r}.')
    return float(threshold) / per


def each_row(fit: Posterior) -> Units:
    """Return the rows themselves, with the data's index."""
    spec, positions = fit.spec, np.arange(len(fit.spec.data))
    rows = Groups(positions, spec.row_keys)
    return Units(fit, rows, sp.eye_array(len(rows), format="csr"), positions)


def units(
    fit: Posterior, by: Columns = None, age: str | None = None, standard: Standard = "us2000"
) -> Units:
    """Return groups of rows, by default areas and periods, pooled or else adjusted for age."""
    spec = fit.spec
    if by is None and age is None and not (spec.keys and spec.data.duplicated(spec.keys).any()):
        return each_row(fit)
    return grouped(fit, poolable_groups(fit, spec.keys if by is None else by), age, standard)


def grouped(fit: Posterior, groups: Groups, age: str | None, standard: Standard) -> Units:
    """Return these groups, pooled or else adjusted for age."""
    if age is None:
        return _weighted(fit, groups, None)
    if fit.spec.measure in ("relative_risk", "count"):
        raise InputError(
            "Age adjustment needs rates per person, but this fit has no population. Fit the rows "
            "by age with population=. Relative risks from expected= are adjusted already."
        )
    cells = age_cells(fit.spec.data, groups, age, standard)
    if len(cells.weights) > 1 and not _models_age(fit, age):
        raise InputError(
            f"The formula has no term for {age!r}, so the model gives every age the same rate and "
            "adjusting would change nothing. Add that column to the formula."
        )
    return _weighted(fit, groups, cells)


def _models_age(fit: Posterior, age: str) -> bool:
    """Whether the formula uses the ages, or a finer or coarser coding of them."""
    data = fit.spec.data
    bands = group_rows(data, [age])
    for column in fit.spec.context.used:
        codes, values = pd.factorize(data[column])
        pairs = len(pd.unique(codes * len(bands) + bands.codes))
        if len(values) > 1 and pairs == max(len(values), len(bands)):
            return True
    return False


def _weighted(fit: Posterior, groups: Groups, cells: AgeCells | None) -> Units:
    size = fit.spec.outcome.size
    if cells is None:
        return Units(fit, groups, pooling_weights(groups, size), np.arange(len(groups)))
    # The model has a rate even where nobody lives, so a band with no people still counts.
    size = np.where(cells.sum(size).flat[cells.positions] > 0, size, 1.0)
    worth = cells.share(size)
    known = np.flatnonzero(~np.isnan(worth).any(axis=1))
    if not known.size:
        raise InputError("No group has a row for every age band, so none can be adjusted for age.")
    weights = pooling_weights(groups, size * worth.flat[cells.positions])
    return Units(fit, groups, weights, known, cells)
