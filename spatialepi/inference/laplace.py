"""The `laplace` engine: independent draws from the surrogate, with no Metropolis correction.

As in INLA, the hyperparameters follow their approximate marginal density, and the effects a
mixture of Gaussians over a design of points in it. Rows' own effects get a correction for skew.
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from spatialepi.inference.draws import Draws, Run
from spatialepi.inference.latent import Latent
from spatialepi.inference.recorder import BATCH, Recorder
from spatialepi.inference.rivals import Rival, find_modes
from spatialepi.inference.sites import Tilted
from spatialepi.inference.system import Conditional, Point, realise
from spatialepi.inference.threads import parallel_map
from spatialepi.inference.transport import Transport
from spatialepi.spec.description import ModelSpec

_HALVINGS = 5
_NO_MODE = "the search for the posterior mode did not settle; use an exact engine"


class Engine:
    """Finds the surrogate when it is made."""

    def __init__(self, spec: ModelSpec, run: Run) -> None:
        self._run, self._rng = run, np.random.default_rng(run.seed)
        self._latent = Latent(spec, 2 * run.cores, run.cores)
        self._rivals = find_modes(self._latent, lambda: run.advance("Finding the mode", 0))

    def sample(self, draws: int, thin: int) -> Draws:
        """Return `draws` independent draws for each chain. Thinning would change nothing."""
        count = draws * self._run.chains
        recorder, shares = Recorder(self._latent, count), [rival.share for rival in self._rivals]
        edges = np.round(count * np.cumsum([0, *shares])).astype(int)
        for rival, first, end in zip(self._rivals, edges, edges[1:], strict=False):
            if end > first:
                self._record(recorder, rival, first, end - first)
        result = recorder.finish(self._run.chains, self._rng)
        self._shuffle(result)
        self._run.advance("Sampling", draws)
        problems = () if self._rivals[0].mode.found else (_NO_MODE,)
        return replace(result, independent=True, problems=problems)

    def _record(self, recorder: Recorder, rival: Rival, offset: int, count: int) -> None:
        """Add draws from around one mode, from number `offset` on."""
        latent, surrogate = self._latent, rival.surrogate
        transport = Transport(surrogate.log_density, rival.mode)
        groups = _halve(self._stratified(count, transport.size), _HALVINGS)
        normal, starts = np.vstack(groups), np.cumsum([0, *map(len, groups)])
        centres = np.array([group.mean(axis=0) for group in groups])
        centres /= np.where(centres.std(axis=0) > 0.5, centres.std(axis=0), 1.0)
        design = latent.settings(transport(centres)[0])
        values = latent.settings(transport(normal)[0]).values
        streams = self._rng.spawn(len(groups))

        def fill(k: int) -> None:
            state, work = surrogate.state(), latent.workspace()
            *_, tilted = surrogate.condition(design, k, state, work)
            for first in range(starts[k], starts[k + 1], BATCH):
                some = values[first : min(first + BATCH, starts[k + 1])]
                x, zeta, own = self._points(state, len(some), streams[k], work)
                recorder.add(offset + first, some, x, _skewed(own, zeta, tilted))

        parallel_map(fill, range(len(groups)), latent.cores)

    def _stratified(self, count: int, size: int) -> np.ndarray:
        """Draw standard normals whose every coordinate has the normal's own quantiles."""
        quantiles = ndtri((np.arange(count) + 0.5) / count)
        return self._rng.permuted(np.tile(quantiles[:, None], size), axis=0)

    def _points(
        self, state: Conditional, count: int, rng: np.random.Generator, work: np.ndarray
    ) -> list[np.ndarray]:
        """Draw the parts of a `Point`, in mirrored pairs so that their means have no noise."""
        latent, half = self._latent, (count + 1) // 2
        stacks = [np.empty((2 * half + 1, len(part))) for part in latent.point()]
        for k in range(half + 1):
            z = rng.standard_normal(latent.noise_size) if k else np.zeros(latent.noise_size)
            realise(latent.system, state, z, Point(*(stack[k] for stack in stacks)), work)
        for stack in stacks:
            np.subtract(2 * stack[0], stack[1 : half + 1], out=stack[half + 1 :])
        return [stack[1 : count + 1] for stack in stacks]

    def _shuffle(self, draws: Draws) -> None:
        """Hide the design's order, so that any subset of the draws is a fair one."""
        order = self._rng.permutation(draws.count)
        arrays = [draws.coefficients, *draws.effects.values()]
        pieces = [array[k : k + 256] for array in arrays for k in range(0, len(array), 256)]

        def reorder(piece: np.ndarray) -> None:
            piece[:] = piece.take(order, axis=-1)

        parallel_map(reorder, [*pieces, *draws.hyperparameters.values()], self._latent.cores)


def _skewed(own: np.ndarray, zeta: np.ndarray, tilted: Tilted) -> np.ndarray:
    """Add Cornish and Fisher's term to the rows' own effects. It leaves mean and variance alone."""
    if own.size:
        mean, sd, skewness = tilted.moments()
        zeta -= mean
        np.minimum(np.square(zeta, out=zeta), 12 * sd**2, out=zeta)
        zeta -= sd**2
        own += np.multiply(zeta, skewness / (6 * sd), out=zeta)
    return own


def _halve(points: np.ndarray, times: int) -> list[np.ndarray]:
    """Split points into equal groups of near neighbours, cutting the widest coordinate."""
    if not times or not points.size or len(points) < 4:
        return [points]
    ordered = points[np.argsort(points[:, points.var(axis=0).argmax()])]
    halves = np.split(ordered, [len(points) // 4 * 2])
    return [group for half in halves for group in _halve(half, times - 1)]
