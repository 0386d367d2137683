"""The `sparse` engine: exact Metropolis-corrected sampling around a Gaussian surrogate.

The surrogate decides only the speed. All chains step together, so that the work on theta is done
once for all of them; each has its own random numbers, so the core count changes nothing.
"""

import math
from dataclasses import replace

import numpy as np

from spatialepi.inference.chain import Chain
from spatialepi.inference.charts import Charts
from spatialepi.inference.draws import Draws, Run
from spatialepi.inference.latent import Latent
from spatialepi.inference.proposal import WIDEST_TURN, Proposal
from spatialepi.inference.recorder import BATCH, Recorder
from spatialepi.inference.rivals import find_modes
from spatialepi.inference.threads import parallel_map
from spatialepi.inference.transport import Transport
from spatialepi.spec.description import ModelSpec

_MOST_KICKS = 48
_NOISE_TARGET = 0.85
_FIRST_STAGE, _LONGEST_STAGE = 12, 400
# Warm-up ends once a stage is worth this many independent draws of theta.
_ENOUGH = 25
_BLOCKED = "part of the posterior lies beyond the precision of the arithmetic"


class Engine:
    """Finds the surrogate and warms the chains up when it is made."""

    def __init__(self, spec: ModelSpec, run: Run) -> None:
        self._run = run
        self._latent = Latent(spec, 2 * run.chains + run.cores, run.cores)
        found = find_modes(self._latent, lambda: run.advance("Finding the mode", 0))
        (mode, surrogate, _), *others = rivals = [rival for rival in found if rival.matters]
        self._rng, *streams = np.random.default_rng(run.seed).spawn(run.chains + 1)
        transport = Charts(rivals, self._rng) if others else Transport(surrogate.log_density, mode)
        self._proposal = Proposal(transport, self._rng)
        self._chains = [Chain(surrogate, stream) for stream in streams]
        self._acceptances: list[float] = []
        self._step, self._iterations = WIDEST_TURN / 2, 0
        self._visited: list[np.ndarray] = []
        self._start([rival.mode.theta for rival in rivals])
        self._warm_up()

    def sample(self, draws: int, thin: int) -> Draws:
        """Go on for ``draws * thin`` iterations of each chain, keeping every `thin`-th."""
        chains = self._chains
        if self._visited:  # a call for more draws is a sign of poor mixing
            self._proposal.learn(np.vstack(self._visited))
            self._step *= 0.6 if np.mean(self._acceptances) < _NOISE_TARGET - 0.1 else 1.0
        recorder, self._acceptances = Recorder(self._latent, draws * len(chains)), []
        together = math.ceil(BATCH / len(chains))
        for first in range(0, draws, together):
            recorder.add(first * len(chains), *self._stretch(min(together, draws - first), thin))
        result = recorder.finish(len(chains), self._rng)
        blocked = sum(chain.incomputable for chain in chains) / (self._iterations * len(chains))
        return replace(result, problems=(_BLOCKED,) if blocked > 0.05 else ())

    def _stretch(self, draws: int, thin: int) -> list[np.ndarray]:
        """Return the hyperparameters, x and the rows' own effects, with a row for each draw."""
        point, count = self._chains[0].point, len(self._chains)
        parts = self._values[0], point.x, point.own
        values, x, own = stacks = [np.empty((draws * count, len(part))) for part in parts]
        for first in range(0, draws * count, count):
            for _ in range(thin):
                self._acceptances.append(self._iterate()[0])
                self._run.advance("Sampling", 1)
            self._visited.append(self._theta.copy())
            values[first : first + count] = self._values
            for row, chain in enumerate(self._chains, first):
                x[row], own[row] = chain.point.x, chain.point.own
        return stacks

    def _start(self, modes: list[np.ndarray]) -> None:
        """Start the chains apart, so that a missed tail or mode shows as disagreement."""
        self._theta = self._proposal.scattered(len(self._chains))
        for k, chain in enumerate(self._chains):
            if 0 < k < len(modes):
                self._theta[k] = modes[k]
            if chain.try_theta(self._latent.settings(self._theta), k) == 0:  # not computable there
                self._theta[k] = modes[0]
                chain.try_theta(self._latent.settings(self._theta), k)
            chain.accept_theta()
        self._values = self._latent.settings(self._theta).values

    def _iterate(self) -> tuple[float, float]:
        """Move z and then theta in every chain. Returns each move's mean acceptance."""
        count, rng = len(self._chains), self._rng
        self._iterations += 1
        theta, hastings = self._proposal.draw(self._theta)
        settings, thresholds = self._latent.settings(theta), -rng.standard_exponential(count)
        steps = self._step / np.array([chain.stiffness for chain in self._chains])
        kicks = np.minimum(np.ceil(WIDEST_TURN / steps), _MOST_KICKS)
        turns = np.minimum(WIDEST_TURN, kicks * steps) * rng.uniform(0.88, 1.12, count)
        turns[rng.random(count) < 0.03] /= 4  # a short step frees a chain from a stiff corner

        def move(k: int) -> tuple[float, float]:
            chain = self._chains[k]
            moved = chain.move_noise(turns[k], int(kicks[k]))
            ratio = chain.try_theta(settings, k) + hastings[k] if theta.size else -math.inf
            if ratio > thresholds[k]:
                chain.accept_theta()
                self._theta[k], self._values[k] = theta[k], settings.values[k]
            return moved, math.exp(min(ratio, 0.0))

        noise, hyper = zip(*parallel_map(move, range(count), self._latent.cores), strict=True)
        return sum(noise) / count, sum(hyper) / count

    def _warm_up(self) -> None:
        """Tune in stages of doubling length, for longer where theta mixes slowly."""
        length = _FIRST_STAGE
        while True:
            visited = []
            for _ in range(length):
                noise, hyper = self._iterate()
                gain = 2.0 / math.sqrt(self._iterations + 3)
                step = self._step * math.exp(gain * (noise - _NOISE_TARGET))
                self._step = min(max(step, 1e-4), 1.3 * WIDEST_TURN)
                self._proposal.tune_turn(hyper, gain)
                visited.append(self._theta.copy())
                self._run.advance("Warming up", 0)
            worth = self._proposal.tune_shape(np.array(visited)) if length > _FIRST_STAGE else 0
            if worth > _ENOUGH or length > _LONGEST_STAGE:
                break
            length *= 2
        # One kick too many costs far less than one too few.
        self._step *= 0.85
