"""The Gaussian surrogate of a model: its sites, and the marginal density q(theta) they give."""

import copy
import math
from functools import partial

import numpy as np

from spatialepi.gmrf import cholesky
from spatialepi.gmrf.symbolic import positions
from spatialepi.inference import sites, system
from spatialepi.inference.cavities import Cavities, interpolated, place_nodes
from spatialepi.inference.latent import Latent, Settings
from spatialepi.inference.system import Conditional
from spatialepi.inference.threads import parallel_map
from spatialepi.spec.likelihood import total_constant

_KEEP_MASSES = np.empty(0)
# How far a row's centre may move in one update, in units of the linear predictor.
_REACH = 1.5
# log q and the gap nearly cancel. Past this size their sum is rounding error, a trap for chains.
_LARGEST = 1e13


class Surrogate:
    """Sites that `refine` improves, and that are then frozen.

    They are then a fixed function of the family's parameter and, after `follow`, of all of theta.
    """

    def __init__(self, latent: Latent) -> None:
        self.latent, rows = latent, len(latent.base)
        self._unit = latent.spec.context.unit
        self._varying = latent.spec.family_parameter is not None
        self.tilted = sites.untilted(rows, latent.crude, 0.3 * self._unit)
        self._w, self._b = np.zeros(rows), np.zeros(rows)
        self._scratch = [(self.state(), latent.workspace()) for _ in range(latent.cores)]
        self._sums, self._cavity = system.UNSUMMED, np.empty(0)
        self._cavities: Cavities | None = None
        last = latent.place[latent.starts[-1] :]
        self._coefficients = np.zeros(len(last))
        self._coefficient_pivots = positions(latent.system.layout, last, last)
        self._damping, self._last_move = 1.0, np.zeros(rows)

    def refitted(self, theta: np.ndarray, rounds: int) -> "Surrogate":
        """Return a copy with its sites refined at theta. It shares this one's scratch space."""
        other = copy.copy(self)
        other._damping = 1.0
        other.tilted = sites.Tilted(*(part.copy() for part in self.tilted))
        other._w, other._b, other._last_move = self._w.copy(), self._b.copy(), 0 * self._last_move
        if not self._varying:
            own = {"w": other._w, "b": other._b}
            other._scratch = [(state._replace(**own), work) for state, work in self._scratch]
        for done in range(rounds):
            if other.refine(theta) < 0.01 and done:
                break
        return other

    def evidence(self, theta: np.ndarray) -> float:
        """Return `log_density` at a point, with the constant that compares it between refits."""
        other, settings = self.refitted(theta, 0), self.latent.settings(theta[None])
        gap, other._sums = other._match(settings, np.ones(len(self._w))), system.UNSUMMED
        return other.condition(settings, 0, *other._scratch[0])[0] + gap

    def follow(self, theta: np.ndarray) -> None:
        """Make the sites follow theta, from refits at its rows. The first is the mode."""
        values = np.array([self.refitted(point, 12)._cavity for point in theta])
        self._cavities = interpolated(self.latent.settings(theta).log_variances, values)
        self._varying, self._sums = True, system.UNSUMMED
        self._scratch = [(self.state(), work) for _, work in self._scratch]

    @property
    def follows(self) -> bool:
        """Whether the rows say so little that their sites were made to follow theta."""
        return self._cavities is not None

    def widening(self, settings: Settings, k: int) -> float:
        """Return by what factor, if any, rows that say little vary more than near the mode."""
        if self._cavities is None:
            return 1.0
        return math.exp(np.fmax(self._cavities.change(settings, k)[-1], 0.0))

    def state(self) -> Conditional:
        """Allocate a state for `condition`."""
        if self._varying:
            return self.latent.conditional(np.empty_like(self._w), np.empty_like(self._b))
        return self.latent.conditional(self._w, self._b)

    def condition(
        self, settings: Settings, k: int, state: Conditional, work: np.ndarray, rough: bool = False
    ) -> tuple[float, float, sites.Tilted]:
        """Set a state to the k-th of the settings. `rough` spares work on sites that follow theta.

        Returns log q(theta), or minus infinity where it cannot be computed; the expected gap
        between the log-likelihood and the sites; and the sites' nodes.
        """
        latent, log_q = self.latent, settings.log_prior[k]
        gap, tilted = self._set_sites(settings, k, state, rough)
        if latent.spec.family_parameter is not None:
            log_q += total_constant(latent.rows, settings.parameter[k])
        scales = settings.weights[k], settings.own_scale[k]
        log_q = float(log_q) + system.condition(latent.system, *scales, state, self._sums, work)
        return (log_q, gap, tilted) if abs(log_q) < _LARGEST else (-math.inf, 0.0, tilted)

    def _set_sites(
        self, settings: Settings, k: int, state: Conditional, rough: bool
    ) -> tuple[float, sites.Tilted]:
        """Give a state the sites for the k-th of the settings; return the gap and their nodes."""
        latent, w, b = self.latent, state.w, state.b
        if not self._varying:
            return 0.0, self.tilted
        match = partial(sites.match, latent.rows, latent.base, settings.parameter[k])
        if self._cavities is None:
            return match(self.tilted, _KEEP_MASSES, w, b), self.tilted
        w[:], b[:] = self._w, self._b
        change, own = self._cavities.change(settings, k), latent.system.design.own
        for rule in [sites.ROUGH] if rough else [sites.ROUGH, sites.FINE]:
            tilted = sites.untilted(len(w), 0.0, 1.0, rule)
            place_nodes(self._cavities, change, own, settings.own_scale[k], w, b, tilted)
            gap = match(tilted, np.ones(len(w)), w, b)
        return gap, tilted

    def log_density(self, theta: np.ndarray) -> np.ndarray:
        """Approximate the log posterior density at each row of theta, up to a constant."""
        settings, result = self.latent.settings(theta), np.empty(len(theta))

        def evaluate(worker: int) -> None:
            for k in range(worker, len(theta), len(self._scratch)):
                log_q, gap, _ = self.condition(settings, k, *self._scratch[worker])
                result[k] = log_q + gap

        parallel_map(evaluate, range(min(len(theta), len(self._scratch))), self.latent.cores)
        return np.where(np.isfinite(result), result, -np.inf)

    def begin(self, theta: np.ndarray) -> None:
        """Set the first sites, around the crude level."""
        self._match(self.latent.settings(theta[None]), np.zeros(len(self._w)))

    def refine(self, theta: np.ndarray) -> float:
        """Update the sites at theta. Returns how far the last update moved the posterior, in sd."""
        settings, (state, work) = self.latent.settings(theta[None]), self._scratch[0]
        self.condition(settings, 0, state, work)
        if self._varying:
            self._w[:], self._b[:] = state.w, state.b
        mean, sd, drift = self._moments(state, work)
        centre, old_sd, *_ = self.tilted
        move = mean - centre
        if self._last_move @ (move / sd) < -0.5 * self._last_move @ self._last_move:
            self._damping = max(0.6 * self._damping, 0.2)
        self._last_move = move / sd
        reach = np.inf if self.latent.spec.family.link == "identity" else _REACH * self._unit
        settled = (abs(move) < reach) & (sd < 2 * old_sd + 0.5 * self._unit)
        centre += move.clip(-reach, reach)
        old_sd[:] = np.where(settled, sd, np.minimum(sd, 2 * old_sd))
        w, b = self._w.copy(), self._b.copy()
        self._match(settings, settled.astype(float))
        self._w += (1 - self._damping) * (w - self._w)
        self._b += (1 - self._damping) * (b - self._b)
        if not self._varying and not len(self.latent.system.design.own):
            self._sums = system.sum_sites(self.latent.system, state)
        return max(drift, float(np.sqrt(np.mean(self._last_move**2)))) / self._damping

    def _match(self, settings: Settings, tilt: np.ndarray) -> float:
        rows, base = self.latent.rows, self.latent.base
        return sites.match(rows, base, settings.parameter[0], self.tilted, tilt, self._w, self._b)

    def _moments(
        self, state: Conditional, work: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """Return each row's mean and sd, and the largest recent move of a coefficient in sd."""
        latent, point = self.latent, self.latent.point()
        layout, design = latent.system.layout, latent.system.design
        system.realise(latent.system, state, np.zeros(latent.noise_size), point, work)
        cholesky.invert(layout, state.factor, work)
        shared = system.row_variances(design, state.factor, layout.size).clip(0)
        sd = np.sqrt(state.shrink**2 * shared + state.spread**2).clip(1e-6 * self._unit)
        left = (1 - shared * state.w * state.shrink).clip(1e-6)
        mean = (point.zeta - state.shift) / state.shrink - shared * state.b * state.shrink
        self._cavity = np.append(mean / left, np.log((shared / left).clip(1e-12)))
        last = slice(layout.size - len(self._coefficients), layout.size)
        variances = state.factor[self._coefficient_pivots].clip(1e-300)
        drift = abs(point.x[last] - self._coefficients) / np.sqrt(variances)
        self._coefficients = point.x[last]
        return point.zeta, sd, float(drift.max(initial=0.0))
