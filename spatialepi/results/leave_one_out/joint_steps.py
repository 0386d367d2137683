"""Leaving out a row that shares all its effects, as under an interaction or a Matérn field.

All the unknowns x step together along d = Cov(x, eta_i), the way that they would move if the row
were dropped. Along that line the prior is exactly Gaussian. The other rows move little, so their
log-likelihood is taken to third order about each draw.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu

from spatialepi.gmrf.field import Field
from spatialepi.gmrf.precision import Precision
from spatialepi.results.criteria import log_likelihood
from spatialepi.results.leave_one_out.own_effects import gaussian_coefficients
from spatialepi.results.posterior import Posterior
from spatialepi.results.predictor import Predictor
from spatialepi.results.replicates import spread_draws, with_draws

# While the third-order term is typically below this, the terms after it can be neglected.
_THIRD_ORDER = 0.5
_RIDGE, _CHUNK = 1e-6, 500
# The mean curvature sets only the direction of the line, so these few draws will do for it.
_STEERING_DRAWS = 64


class _Unknowns(NamedTuple):
    """A block's u times its scale, or the coefficients less their prior means."""

    field: Field
    #: Observed rows x unknowns.
    design: sp.csr_array
    #: Structures x draws.
    weights: np.ndarray
    #: The draws, with any basis applied.
    values: np.ndarray


class Lines(NamedTuple):
    """Rows x draws: eta as drawn, and its mean and sd along the line without the row's outcome."""

    eta: np.ndarray
    mean: np.ndarray
    sd: np.ndarray
    #: What the third order adds to the log of the row's integrated likelihood.
    correction: np.ndarray
    #: The rows for which the expansion holds.
    sound: np.ndarray


class JointSteps:
    """Gives a row's eta without its outcome, given where each draw lies across that line."""

    def __init__(self, fit: Posterior) -> None:
        self._fit, self._seen = fit, np.flatnonzero(fit.spec.outcome.observed)
        self._parts = [part for part in _unknowns(fit, self._seen) if part.field.size]
        self._design = sp.hstack([part.design for part in self._parts], format="csr")
        few = with_draws(fit, spread_draws(fit, _STEERING_DRAWS))
        second = few.map(lambda rows: self._derivatives(few, rows)[1].mean(axis=1), self._seen)
        prior = sp.block_diag([_typical_precision(part) for part in self._parts])
        posterior = prior + self._design.T @ sp.diags_array((-second).clip(0)) @ self._design
        constraints = sp.block_diag([_constraints(part.field) for part in self._parts])
        self._factor = Precision([posterior], constraints).factor()

    def lines(self, rows: np.ndarray) -> Lines:
        """Follow each row's line through every draw."""
        own = np.arange(len(rows)), np.searchsorted(self._seen, rows)
        steps = self._factor.solve(self._design[own[1]].toarray())
        moves = steps @ self._design.T
        unit = moves[own][:, None].clip(1e-100)
        steps, moves = steps / unit, moves / unit
        moves[own] = 0.0
        slope, precision = self._prior_along(steps)
        twist = np.zeros(slope.shape)
        for some in np.array_split(np.arange(len(self._seen)), len(self._seen) // _CHUNK + 1):
            first, second, third = self._derivatives(self._fit.predictor, self._seen[some])
            slope += moves[:, some] @ first
            precision -= moves[:, some] ** 2 @ second
            twist += moves[:, some] ** 3 @ third
        with np.errstate(all="ignore"):
            shift, sd = slope / precision, precision**-0.5
            correction = -twist * (shift**3 + 3 * shift * sd**2) / 6
            size = (abs(twist) * (abs(shift) + sd) ** 3).mean(axis=1) / 6
        eta = self._fit.predictor.eta(rows)
        return Lines(eta, eta + shift, sd, correction, size < _THIRD_ORDER)

    def _prior_along(self, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log prior's slope and curvature along each step, as steps x draws."""
        slope, precision = np.zeros((2, len(steps), self._fit.draws.count))
        ends = np.cumsum([part.field.size for part in self._parts])
        for part, step in zip(self._parts, np.hsplit(steps, ends[:-1]), strict=True):
            for weight, structure in zip(part.weights, part.field.structures, strict=True):
                pull = step @ structure
                precision += np.vecdot(pull, step)[:, None] * weight
                slope -= _on_effects(pull, part.field.basis) @ part.values * weight
        return slope, precision

    def _derivatives(self, predictor: Predictor, rows: np.ndarray) -> list[np.ndarray]:
        """Differentiate the rows' log-likelihood three times in each draw, from four points."""
        fit, step = self._fit, 2e-3 * self._fit.spec.context.unit
        eta, parameter = predictor.eta(rows), predictor.parameter
        a, b, c, d = (
            log_likelihood(fit, rows, eta + k * step, parameter) for k in (-1.5, -0.5, 0.5, 1.5)
        )
        return [(c - b) / step, (a - b - c + d) / (2 * step**2), (d - a - 3 * (c - b)) / step**3]


def _unknowns(fit: Posterior, seen: np.ndarray) -> list[_Unknowns]:
    values, ones = fit.draws.hyperparameters, np.ones(fit.draws.count)
    design, precision, drawn, _ = gaussian_coefficients(fit.predictor)
    fixed = Field((sp.diags_array(precision, format="csr"),))
    parts = [_Unknowns(fixed, sp.csr_array(design[seen]), ones[None], drawn)]
    for block, design, effects in fit.predictor.parts:
        field, variance = block.field, (ones * block.scale(values) ** 2).clip(1e-30)
        weights = np.array([w / variance for w in field.weights(*map(values.get, block.shape))])
        design = design[seen] if field.basis is None else design[seen] @ field.basis
        parts.append(_Unknowns(field, design, weights, effects))
    return parts


def _typical_precision(part: _Unknowns) -> sp.sparray:
    # One draw's weights, since a mixture of several need not be positive definite.
    weights = part.weights[:, np.argsort(part.weights[0])[part.weights.shape[1] // 2]]
    matrix = sp.csr_array(sum(w * s for w, s in zip(weights, part.field.structures, strict=True)))
    return matrix + _RIDGE * sp.diags_array(matrix.diagonal())


def _constraints(field: Field) -> sp.csr_array:
    return sp.csr_array((0, field.size)) if field.constraints is None else field.constraints


def _on_effects(pull: np.ndarray, basis: sp.csr_array | None) -> np.ndarray:
    """Restate linear functions of u as functions of ``basis @ u``."""
    if basis is None:
        return pull
    return (basis @ splu(sp.csc_array(basis.T @ basis)).solve(pull.T)).T
