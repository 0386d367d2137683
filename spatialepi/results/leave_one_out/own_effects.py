"""The part of each row's linear predictor that no other row's likelihood sees.

Take a direction d among the unknowns x that moves one observed row and keeps every constraint.
Along it, given all else, only the Gaussian prior acts: x + t d has t ~ N(-d'Qx / d'Qd, 1 / d'Qd).
For an independent effect that is its own prior, and for a CAR effect its neighbours' mean.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from spatialepi.results.predictor import Part, Predictor

# Offsetting a constraint is dense algebra, in this many values of rows x unknowns at most.
_DENSE = 30_000_000
_ROUNDING = 1e-7


class _Offsets(NamedTuple):
    """The prior of whatever moves so that a block's constraints still hold."""

    #: Effects x constraints: how much of each constraint a unit step in the effect breaks.
    shares: np.ndarray
    #: Effects x 2: the precision that is fixed, and that which shrinks with the block's variance.
    precision: np.ndarray
    #: Constraints x draws: minus the slope of the log prior.
    slope: np.ndarray
    #: The effects whose step can be offset exactly.
    possible: np.ndarray


@dataclass(frozen=True, eq=False)
class OwnEffects:
    """The effects of one block that touch a single observed row each."""

    part: Part
    #: For each row: its effect, and its loading, which is 0 where it has none.
    effect: np.ndarray
    loading: np.ndarray
    #: For each structure of the block's precision, its weight in each draw.
    weights: np.ndarray
    variance: np.ndarray
    diagonals: np.ndarray
    offsets: _Offsets | None

    def conditional(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and variance of the step in these rows' eta, as rows x draws."""
        effect, loading, values = self.effect[rows], self.loading[rows, None], self.part.effects
        precision = self.diagonals[effect] @ self.weights
        pairs = zip(self.weights, self.part.block.field.structures, strict=True)
        slope = sum(weight * (s[effect].astype(values.dtype) @ values) for weight, s in pairs)
        if self.offsets is not None:
            fixed, scaled = self.offsets.precision[effect].T
            precision += fixed[:, None] + scaled[:, None] / self.variance
            slope += self.offsets.shares[effect] @ self.offsets.slope
        return -loading * slope / precision, loading**2 / precision


def own_effects(predictor: Predictor) -> list[OwnEffects]:
    """Find the blocks in which rows have effects to themselves."""
    found: list[OwnEffects] = []
    for part in predictor.parts:
        field = part.block.field
        # Two constrained blocks would lean on the same intercept, so their steps would be tied.
        taken = field.constraints is not None and any(own.offsets is not None for own in found)
        if field.basis is None and not taken and not part.block.name.endswith("_components"):
            found += filter(None, [_own(predictor, part)])
    return found


def _own(predictor: Predictor, part: Part) -> OwnEffects | None:
    block, values = part.block, predictor.draws.hyperparameters
    entries = sp.coo_array(part.design)
    seen = predictor.spec.outcome.observed[entries.row] & (entries.data != 0)
    alone = seen & (np.bincount(entries.col[seen], minlength=block.field.size)[entries.col] == 1)
    if not alone.any():
        return None
    variance = (np.zeros(predictor.draws.count) + block.scale(values) ** 2).clip(1e-30)
    offsets = None
    if block.field.constraints is not None:
        offsets = _offsets(predictor, part, variance)
        if offsets is None:
            return None
        alone &= offsets.possible[entries.col]
    effect, loading = np.zeros(len(predictor), int), np.zeros(len(predictor))
    rows, first = np.unique(entries.row[alone], return_index=True)
    effect[rows], loading[rows] = entries.col[alone][first], entries.data[alone][first]
    shape = (values[name] for name in block.shape)
    weights = np.array([weight / variance for weight in block.field.weights(*shape)])
    diagonals = np.column_stack([structure.diagonal() for structure in block.field.structures])
    return OwnEffects(part, effect, loading, weights, variance, diagonals, offsets)


class _Lever(NamedTuple):
    """Unknowns with independent Gaussian priors, which can take up a shift in many rows."""

    design: Any
    #: The prior precision, in units of the block's own if `scaled`.
    precision: np.ndarray
    #: Unknowns x draws, less their prior mean.
    values: np.ndarray
    scaled: bool = False


def _offsets(predictor: Predictor, part: Part, variance: np.ndarray) -> _Offsets | None:
    """Let the intercepts take up what recentring an intrinsic effect does to the other rows."""
    constraints, seen = part.block.field.constraints, predictor.spec.outcome.observed
    assert constraints is not None
    levers = _levers(predictor, part)
    width = sum(len(lever.precision) for lever in levers)
    if part.block.shape or (width + constraints.shape[0]) * max(len(seen), width**2) > _DENSE:
        return None
    design = sp.hstack([sp.csr_array(lever.design) for lever in levers]).tocsr()[seen].toarray()
    target = (part.design[seen] @ constraints.T).toarray()
    moves = np.linalg.lstsq(design, target)[0]
    missed = abs(design @ moves - target).max(axis=0) > _ROUNDING * abs(target).max(axis=0)
    shares = np.linalg.solve((constraints @ constraints.T).toarray(), constraints.toarray()).T
    precision, slope = np.zeros((len(shares), 2)), np.zeros((target.shape[1], len(variance)))
    ends = np.cumsum([len(lever.precision) for lever in levers])
    for lever, move in zip(levers, np.split(moves, ends[:-1]), strict=True):
        weighted = move.T * lever.precision
        precision[:, int(lever.scaled)] += np.vecdot(shares @ (weighted @ move), shares)
        slope += weighted @ lever.values / (variance if lever.scaled else 1.0)
    return _Offsets(shares, precision, slope, ~shares[:, missed].any(axis=1))


def gaussian_coefficients(predictor: Predictor) -> _Lever:
    """Return the coefficients that have Normal or flat priors, on the scale of those priors."""
    fixed = predictor.spec.coefficients
    priors = list(fixed.priors.values())
    gaussian = np.array([prior.name in ("Normal", "Flat") for prior in priors], bool)
    centre = np.array([prior.params.get("mu", 0.0) for prior in priors])
    spread = np.array([prior.params.get("sigma", np.inf) for prior in priors])
    values = fixed.on_prior_scale(predictor.draws.coefficients) - centre[:, None]
    design = fixed.design @ fixed.from_prior_scale
    return _Lever(design[:, gaussian], spread[gaussian] ** -2.0, values[gaussian])


def _levers(predictor: Predictor, part: Part) -> list[_Lever]:
    """List the coefficients, the block's islands, and its offshore regions' intercepts."""
    levers, field = [gaussian_coefficients(predictor)], part.block.field
    assert field.constraints is not None
    islands = np.flatnonzero(abs(field.constraints).sum(axis=0) == 0)
    precision = field.matrix(*[0.5] * len(part.block.shape)).diagonal()[islands]
    levers.append(_Lever(part.design[:, islands], precision, part.effects[islands], scaled=True))
    for block, design, effects in predictor.parts:
        if block.name == f"{part.block.name}_components":
            precision = np.full(len(effects), block.scale({}) ** -2.0)
            levers.append(_Lever(design, precision, effects))
    return levers
