"""One chain of the exact sampler, in the surrogate's whitened coordinates.

The posterior is exactly ``q(theta) N(z; 0, I) exp(r)``, where the residual r is the
log-likelihood less the sites.
"""

import math

import numpy as np

from spatialepi.gmrf.native import at, kernel
from spatialepi.inference.latent import Settings
from spatialepi.inference.lattice import sum_and_redraw
from spatialepi.inference.surrogate import Surrogate
from spatialepi.inference.system import Conditional, Point, System, pull_back, realise
from spatialepi.spec.likelihood import BLOCK, Rows, evaluate

# The family's parameter, and the weights of the structures.
type _Setting = tuple[float, np.ndarray]


class Chain:
    """The noise z, with the surrogate at the current theta and room for a proposal."""

    def __init__(self, surrogate: Surrogate, rng: np.random.Generator) -> None:
        self._surrogate, self._rng = surrogate, rng
        latent = self._latent = surrogate.latent
        self._state, self._spare_state = surrogate.state(), surrogate.state()
        self.point, self._spare_point = latent.point(), latent.point()
        self._work = latent.workspace()
        self._z, self._trial, self._momentum = np.zeros((3, latent.noise_size))
        # From the prior's full spread, a row with no cases could start far up its exponential.
        self._z[:] = 0.7 * rng.standard_normal(latent.noise_size)
        self._log_q = self._log_r = -math.inf
        #: How many proposals for theta had to be refused unseen.
        self.incomputable = 0
        #: How much shorter than at the mode the steps in z must be: wide rows are less Gaussian.
        self.stiffness = 1.0
        self._setting: _Setting = (0.0, np.empty(0))
        self._sums = surrogate.follows and len(self.point.own) > 0

    def try_theta(self, settings: Settings, k: int) -> float:
        """Return the rise in log density at the k-th of the settings, with z held."""
        state, point, z = self._spare_state, self._spare_point, self._trial
        # Rough sites will do, since r corrects them.
        log_q, *_ = self._surrogate.condition(settings, k, state, self._work, rough=True)
        setting = settings.parameter[k], settings.weights[k]
        z[:] = self._z
        if self._sums and math.isfinite(self._log_q + self._log_r):
            realise(self._latent.system, state, z, point, self._work)
            now, self._log_r = self._summed(self._state, self.point, self._z, self._setting)
            then, log_r = self._summed(state, point, z, setting)
        else:
            now = self._log_r
            then = log_r = self._residual(state, setting)[0]
        self._proposal = log_q, log_r, setting, self._surrogate.widening(settings, k)
        self.incomputable += log_q == -math.inf
        return _finite(log_q + then) - _finite(self._log_q + now)

    def accept_theta(self) -> None:
        """Move to the settings last tried."""
        self._state, self._spare_state = self._spare_state, self._state
        self._log_q, log_r, self._setting, self.stiffness = self._proposal
        self._adopt_trial(log_r)

    def move_noise(self, turn: float, kicks: int) -> float:
        """Move z by split Hamiltonian dynamics. Returns the probability of acceptance.

        The Gaussian part is a rotation through `turn`, done exactly; r acts through the kicks.
        """
        self._rng.standard_normal(out=self._momentum)
        self._trial[:] = self._z
        log_r, gain = self._residual(self._state, self._setting, turn, kicks)
        probability = math.exp(min(_finite(log_r - gain) - _finite(self._log_r), 0.0))
        if self._rng.random() < probability and math.isfinite(log_r - gain):
            self._adopt_trial(log_r)
        return probability

    def _adopt_trial(self, log_r: float) -> None:
        self._z, self._trial, self._log_r = self._trial, self._z, log_r
        self.point, self._spare_point = self._spare_point, self.point

    def _residual(
        self, state: Conditional, setting: _Setting, turn: float = 0.0, kicks: int = 0
    ) -> tuple[float, float]:
        """Carry the trial z along a trajectory, if any, and leave its point in the spare arrays.

        Returns r there, and the energy that the Gaussian part gained.
        """
        latent, point = self._latent, self._spare_point
        total, gain = _trajectory(
            latent.system, latent.rows, latent.base, setting[0], state, point,
            self._trial, self._momentum, self._work, turn, kicks,
        )  # fmt: skip
        return total + self._ridges(point, setting), gain

    def _ridges(self, point: Point, setting: _Setting) -> float:
        """Return the part of r that cancels the ridges which the factorisation needed."""
        ridges = self._latent.ridges
        return sum(float(setting[1][part]) * _half_square(point.x, which) for which, part in ridges)

    def _summed(
        self, state: Conditional, point: Point, z: np.ndarray, setting: _Setting
    ) -> tuple[float, float]:
        """Return r summed over the rows' own effects, and r after drawing them afresh."""
        latent, ridges = self._latent, self._ridges(point, setting)
        noise = z[len(point.x) :], self._rng.random(len(point.own))
        summed, landed = sum_and_redraw(latent.rows, latent.base, setting[0], state, point, *noise)
        return summed + ridges, landed + ridges


def _finite(log_density: float) -> float:
    """Rank what could not be computed below everything else, without making NaN of a ratio."""
    return log_density if math.isfinite(log_density) else -1e300


@kernel
def _trajectory(
    system: System, rows: Rows, base: np.ndarray, parameter: float, state: Conditional,
    point: Point, z: np.ndarray, momentum: np.ndarray, work: np.ndarray, turn: float, kicks: int,
) -> tuple[float, float]:  # fmt: skip
    """One call for the whole move, since threads queue for the interpreter between calls."""
    slope, force = np.empty(len(base)), np.empty(len(z))
    step = turn / max(kicks, 1)
    start = end = _advance(z, momentum, force, 0.0, step / 2) if kicks else 0.0
    for kick in range(kicks + 1):
        realise(system, state, z, point, work)
        total = _likelihood_gap(rows, base, parameter, state, point, slope)
        if kick < kicks:
            pull_back(system, state, slope, force, work)
            end = _advance(z, momentum, force, step, step if kick < kicks - 1 else step / 2)
    return total, end - start


@kernel
def _likelihood_gap(
    rows: Rows, base: np.ndarray, parameter: float, state: Conditional, point: Point,
    slope: np.ndarray,
) -> float:  # fmt: skip
    eta, values, total = np.empty(BLOCK), np.empty(BLOCK), 0.0
    for first in range(0, len(base), BLOCK):
        count = min(BLOCK, len(base) - first)
        for j in range(count):
            eta[at(j)] = base[at(first + j)] + point.zeta[at(first + j)]
        evaluate(rows, first, eta[:count], parameter, values, slope[first:])
        for j in range(count):
            i = at(first + j)
            zeta, w, b = point.zeta[i], state.w[i], state.b[i]
            total += values[at(j)] - zeta * (b - w * zeta / 2)
            slope[i] += w * zeta - b
    return total


@kernel
def _half_square(x: np.ndarray, unknowns: np.ndarray) -> float:
    total = 0.0
    for j in unknowns:
        total += x[at(j)] ** 2
    return total / 2


@kernel
def _advance(
    z: np.ndarray, momentum: np.ndarray, force: np.ndarray, kick: float, angle: float
) -> float:
    """Kick, then rotate. Returns the Gaussian part's energy, which the rotation keeps."""
    cosine, sine, energy = math.cos(angle), math.sin(angle), 0.0
    for i in range(len(z)):
        position, speed = z[at(i)], momentum[at(i)]
        if kick:
            speed += kick * force[at(i)]
        z[at(i)], momentum[at(i)] = (
            cosine * position + sine * speed,
            cosine * speed - sine * position,
        )
        energy += position**2 + speed**2
    return energy / 2
