"""Statistics of a fit's residuals, for the data and for data simulated from the same draws."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from spatialepi.gmrf.components import indicator
from spatialepi.results.checks.whereabouts import Whereabouts
from spatialepi.results.posterior import Posterior
from spatialepi.results.replicates import Batch, map_batches, replicate, row_effects, spread_draws
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.term import Block

# Large data need few draws, since there chance is small beside any misfit worth reporting.
_VALUES, _FEWEST_DRAWS, _MOST_DRAWS = 1_500_000, 30, 1000
_FEWEST_LINKS, _FEWEST_GROUPS = 10, 5
# Links within periods are laid out only if rows fill this share of the areas x periods grid.
_FILLED = 0.1

#: From the residuals and their variances, as rows x draws, to one value for each draw.
type Statistic = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Discrepancy(NamedTuple):
    """One statistic in each draw."""

    actual: np.ndarray
    simulated: np.ndarray

    @property
    def p(self) -> float:
        """How often the simulation's value is the larger, with ties counted as half."""
        return float(np.mean(1 + np.sign(self.simulated - self.actual)) / 2)


def discrepancies(fit: Posterior, where: Whereabouts | None = None) -> dict[str, Discrepancy]:
    """Compute dispersion and zeros; and given `where`, all that applies in space and time."""
    spec = fit.spec
    own = row_effects(spec)
    statistics = {"dispersion": _dispersion(None)} | ({} if where is None else _structured(where))
    # A pattern in effects that the model takes for independent shows only if they are redrawn.
    apart = {"moran": "spatial", "total_autocorrelation": "time", "moran_by_period": "space_time"}
    apart["autocorrelation"] = "space_time" if "total_autocorrelation" in statistics else "time"
    found = {}
    for name in [name for name in apart if name in statistics]:
        if blocks := _independent(spec, apart[name]):
            found[name] = _evaluate(fit, {name: statistics.pop(name)}, own + blocks)[name]
    return found | _evaluate(fit, statistics, own)


def _evaluate(
    fit: Posterior, statistics: dict[str, Statistic], redrawn: Collection[Block]
) -> dict[str, Discrepancy]:
    count = int(np.clip(_VALUES // len(fit.spec.data), _FEWEST_DRAWS, _MOST_DRAWS))
    counted = fit.spec.family.outcome != "real"
    excess = _excess(replicate(fit, spread_draws(fit, count // 10)[::-1], redrawn), counted)

    def measure(batch: Batch) -> np.ndarray:
        variance = (counted * batch.slope + excess * batch.slope**2).clip(1e-12)
        pairs = [(y, y - batch.expected) for y in (batch.actual, batch.simulated)]
        return np.array(
            [
                [(y == 0).mean(axis=0), *(f(r, variance) for f in statistics.values())]
                for y, r in pairs
            ]
        )

    values = np.concatenate(map_batches(fit, count, redrawn, measure), axis=2)
    return {name: Discrepancy(*values[:, k]) for k, name in enumerate(["zeros", *statistics])}


def _excess(batch: Batch, counted: bool) -> float:
    """Fit c in ``variance = slope + c slope^2``, which serves to weigh any family's rows."""
    weight = 1 / (1 + batch.slope) ** 2
    beyond = (batch.simulated - batch.expected) ** 2 - counted * batch.slope
    return max(float((weight * beyond).sum() / (weight * batch.slope**2).sum().clip(1e-300)), 0.0)


def _independent(spec: ModelSpec, role: str) -> list[Block]:
    blocks = (b for b in spec.blocks if b is not spec.row_block and b.role == role)
    return [
        block for block in blocks if block.independent and not block.name.endswith("_components")
    ]


def _structured(where: Whereabouts) -> dict[str, Statistic]:
    area, step, neighbours = where.area, where.step, where.neighbours
    found: dict[str, Statistic | None] = {}
    for name, codes in (("area_dispersion", area), ("period_dispersion", step)):
        if codes is not None and _FEWEST_GROUPS <= len(np.unique(codes)) <= len(codes) / 2:
            found[name] = _dispersion(_sums(codes)[1])
    if area is not None and neighbours is not None:
        found["moran"] = _correlation(area, lambda kept: neighbours[kept][:, kept])
    if step is not None:
        panel = area is not None and np.ptp(area) > 0
        found["total_autocorrelation" if panel else "autocorrelation"] = _correlation(step, _next)
        if area is not None and panel:
            found |= _within_panel(area, step, neighbours)
    return {name: statistic for name, statistic in found.items() if statistic is not None}


def _within_panel(
    area: np.ndarray, step: np.ndarray, neighbours: sp.csr_array | None
) -> dict[str, Statistic | None]:
    # One empty step after each area's series keeps it from running into the next area's.
    span = int(step.max()) + 2
    cell = area.astype(np.int64) * span + step
    found = {"autocorrelation": _correlation(cell, _next)}
    if (
        neighbours is not None
        and np.ptp(step)
        and len(cell) >= _FILLED * neighbours.shape[0] * span
    ):
        links = sp.kron(neighbours, sp.eye_array(span), format="csr")
        found["moran_by_period"] = _correlation(cell, lambda kept: links[kept][:, kept])
    return found


def _next(steps: np.ndarray) -> sp.csr_array:
    return sp.csr_array(sp.diags_array((np.diff(steps) == 1) * 1.0, offsets=1))


def _sums(codes: np.ndarray) -> tuple[np.ndarray, sp.csr_array]:
    kept, positions = np.unique(codes, return_inverse=True)
    return kept, sp.csr_array(indicator(positions, len(kept)).T)


def _dispersion(sums: sp.csr_array | None) -> Statistic:
    """Return the mean squared Pearson residual, of rows or of groups' totals."""

    def statistic(residual: np.ndarray, variance: np.ndarray) -> np.ndarray:
        if sums is not None:
            residual, variance = sums @ residual, sums @ variance
        # The offset stops one case in a row that expects almost none from deciding the result.
        return (residual**2 / (variance + 0.1 * variance.mean(axis=0))).mean(axis=0)

    return statistic


def _correlation(codes: np.ndarray, link: Callable[[np.ndarray], sp.csr_array]) -> Statistic | None:
    """Return Moran's I of the groups' Pearson residuals. In time it is autocorrelation."""
    kept, sums = _sums(codes)
    if len(kept) < _FEWEST_LINKS or (links := link(kept)).count_nonzero() < _FEWEST_LINKS:
        return None
    return lambda residual, variance: morans_i(sums @ residual / np.sqrt(sums @ variance), links)


def morans_i(values: np.ndarray, weights: sp.csr_array) -> np.ndarray:
    """Return ``n z'Wz / (sum(W) z'z)`` for each column, where z is the column less its mean."""
    z = values - values.mean(axis=0)
    products, squares = np.einsum("ij,ij->j", z, weights @ z), np.einsum("ij,ij->j", z, z)
    return len(z) / weights.sum() * products / squares.clip(1e-300)
