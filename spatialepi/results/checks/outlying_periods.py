"""Periods of an interrupted series that lie far from what the periods around them predict."""

import numpy as np
import scipy.sparse as sp

from spatialepi.errors import first_few
from spatialepi.gmrf.components import indicator
from spatialepi.results.checks.findings import Finding
from spatialepi.results.checks.misfits import SURPRISING
from spatialepi.results.posterior import Posterior
from spatialepi.results.predictor import Part
from spatialepi.results.replicates import map_batches, spread_draws, with_draws
from spatialepi.spec.interruption import interruptions

_DRAWS, _FILLINGS, _BATCH, _FEWEST_PERIODS = 1000, 20, 2**19, 12
# Mostly empty periods have next to no spread, beside which any case would stand out.
_LEAST_SPREAD = 0.5


def outlying_periods(fit: Posterior) -> Finding | None:
    """Name a spike or a false zero, which a latent AR(1) hides from the other checks.

    The text gives no count, and rests only on what the fit knows.
    """
    spec, events = fit.spec, interruptions(fit.spec.terms).values()
    if spec.axis is None or not events:
        return None
    seen, size = spec.outcome.observed, spec.axis.size
    steps = spec.axis.positions(spec.data[spec.time])[seen]
    if len(np.unique(steps)) < _FEWEST_PERIODS:
        return None
    # The effect is the gap between treated and other series, so each has totals of its own.
    spared = ~np.any([event.treated(spec.data) for event in events], axis=0)[seen]
    totals, codes = np.unique(spared * size + steps, return_inverse=True)
    actual, simulated = _totals(fit, steps, sp.csr_array(indicator(codes, len(totals)).T))
    counted = spec.family.outcome != "real"
    score, chance = _surprise(actual, simulated, counted)
    gap = np.subtract(*((np.log1p(y) if counted else y).mean(axis=1) for y in (actual, simulated)))
    odd = (chance < SURPRISING) & ~_echoes(gap)
    message, advice = "No period stands far apart from those around it.", ""
    if odd.any():
        sides = {"higher": totals[odd & (score > 0)], "lower": totals[odd & (score < 0)]}
        found = [
            f"far {side} in {first_few(spec.axis.labels_at(np.unique(at % size)))}"
            for side, at in sides.items()
            if len(at)
        ]
        message = (
            f"The outcome is {' and '.join(found)} than the other periods predict. That can shift "
            "the intervention's estimate and widen its interval."
        )
        advice = (
            "Check the data there, and leave a missing count empty, not 0. If the value is real, "
            "add a covariate that marks the period, and compare the estimates."
        )
    worst = np.lexsort((-abs(gap), chance, ~odd))[0]
    value, p = float(score[worst]), float(chance[worst])
    return Finding("outlying_periods", "Outlying periods", not advice, message, advice, value, p=p)


def _totals(fit: Posterior, steps: np.ndarray, sums: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the totals, with ranges filled in a few times, and many simulated ones."""
    actual = np.hstack(map_batches(fit, _FILLINGS, (), lambda batch: sums @ batch.actual))
    picked = spread_draws(fit, _DRAWS)
    batches = np.array_split(picked, min(len(picked) * len(steps) // _BATCH + 1, len(picked)))
    return actual, np.hstack([sums @ _simulate(fit, batch, steps) for batch in batches])


def _surprise(actual: np.ndarray, simulated: np.ndarray, counted: bool) -> tuple[np.ndarray, ...]:
    """Return each total's score, and twice the chance that any total goes as far that way."""
    if counted:  # roots give busy and quiet seasons similar tails
        actual, simulated = np.sqrt(actual), np.sqrt(simulated)
    centre, spread = simulated.mean(axis=1, keepdims=True), simulated.std(axis=1, keepdims=True)
    scores, by_chance = (
        _against_the_rest((y - centre) / spread.clip(1e-9)) for y in (actual, simulated)
    )
    score = scores.mean(axis=1, keepdims=True)
    anywhere = np.where(score > 0, by_chance.max(axis=0) >= score, by_chance.min(axis=0) <= score)
    # Among small counts a zero may have the lowest possible score, and yet be common.
    tied = (simulated == actual[:, :1]).mean(axis=1)
    return score[:, 0], (2 * np.maximum(anywhere.mean(axis=1), tied)).clip(max=1)


def _echoes(gap: np.ndarray) -> np.ndarray:
    """Mark the periods that seem off only because a neighbour dragged their prediction away."""
    beside = np.pad(gap, 1)
    return np.any([(n * gap < 0) & (abs(n) > abs(gap)) for n in (beside[:-2], beside[2:])], axis=0)


def _against_the_rest(scores: np.ndarray) -> np.ndarray:
    """Rescale each column by its own spread less the extremes, which inflate the fitted noise."""
    usual = np.sort(scores**2, axis=0)[: -max(len(scores) // 20, 2)]
    return scores / np.sqrt(usual.mean(axis=0)).clip(_LEAST_SPREAD)


def _simulate(fit: Posterior, picked: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Simulate the observed rows, with each period's own effects drawn anew given the others."""
    predictor, rng = with_draws(fit, picked), fit.rng(f"periods from {picked[0]}")
    rows = np.flatnonzero(fit.spec.outcome.observed)
    eta, periods = predictor.eta(rows), indicator(steps, steps.max() + 1)
    for part in predictor.parts:
        design = part.design[rows]
        own = ((abs(design).T @ periods) > 0).sum(axis=1) == 1
        if own.any() and part.block.field.basis is None:
            mean, sd = _conditional_step(part, predictor.draws.hyperparameters)
            eta += design @ (own[:, None] * rng.normal(mean, sd))
    size = predictor.size[rows, None]
    return fit.spec.family.simulate(rng, size, eta, predictor.parameter).astype(float)


def _conditional_step(part: Part, values: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and sd of the move from each effect to a new one, given all the others."""
    block = part.block
    weights = block.field.weights(*(values[name] for name in block.shape))
    pairs = list(zip(weights, block.field.structures, strict=True))
    precision = sum(weight * structure.diagonal()[:, None] for weight, structure in pairs)
    slope = sum(weight * (structure @ part.effects) for weight, structure in pairs)
    return np.asarray(-slope / precision), block.scale(values) / np.sqrt(precision)
