"""What every engine returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from spatialepi.spec.description import ModelSpec

# Past this many values, effects are kept in single precision: far finer than Monte Carlo error.
_LARGE = 4_000_000
_MOVED_ROWS = 4096


@dataclass(frozen=True, eq=False)
class Draws:
    """Posterior draws. The last axis of each array runs over ``draw * chains + chain``."""

    chains: int
    #: By name, each on its own scale.
    hyperparameters: dict[str, np.ndarray]
    #: Coefficients x draws, on the user's scale.
    coefficients: np.ndarray
    #: Effects x draws by the name of the block, scale and basis applied.
    effects: dict[str, np.ndarray]
    #: Trajectories that NUTS had to abandon.
    divergences: int = 0
    #: Whether the draws are independent, and so have no mixing to diagnose.
    independent: bool = False
    #: What the engine itself knows to be wrong with them.
    problems: tuple[str, ...] = ()

    @property
    def count(self) -> int:
        """The number of draws over all chains."""
        return int(self.coefficients.shape[1])

    def by_chain(self, values: np.ndarray) -> np.ndarray:
        """View values with draws last as chain x draw x the rest, as ArviZ has them."""
        split = values.reshape(*values.shape[:-1], -1, self.chains)
        return np.moveaxis(split, (-1, -2), (0, 1))

    def followed_by(self, later: "Draws") -> "Draws":
        """Join the next stretch of the same chains. It uses up the effects of both."""
        values = self.hyperparameters.items()
        return Draws(
            self.chains,
            {name: np.append(first, later.hyperparameters[name]) for name, first in values},
            np.concatenate([self.coefficients, later.coefficients], axis=-1),
            {name: _joined(first, later.effects[name]) for name, first in self.effects.items()},
            self.divergences + later.divergences,
            problems=later.problems,
        )

    def thinned(self, step: int) -> "Draws":
        """Keep every `step`-th draw of each chain."""
        kept = np.flatnonzero(np.arange(self.count) // self.chains % step == step - 1)
        return replace(
            self,
            hyperparameters={name: values[kept] for name, values in self.hyperparameters.items()},
            coefficients=self.coefficients.take(kept, axis=1),
            effects={name: values.take(kept, axis=1) for name, values in self.effects.items()},
        )


def _joined(first: np.ndarray, then: np.ndarray) -> np.ndarray:
    """Put two arrays side by side, emptying them on the way, so that memory does not double."""
    parts = [np.require(part, requirements=("C", "O")) for part in (first, then)]
    joined = np.empty((len(first), first.shape[1] + then.shape[1]), first.dtype)
    for start in reversed(range(0, len(joined), _MOVED_ROWS)):
        np.concatenate([p[start:] for p in parts], axis=1, out=joined[start : start + _MOVED_ROWS])
        for part in parts:
            part.resize((start, part.shape[1]), refcheck=False)
    return joined


def storage_type(spec: ModelSpec, draws: int) -> np.dtype:
    """Return the type in which this many draws of a model's effects are kept."""
    return np.dtype(np.float32 if spec.effect_count * draws > _LARGE else np.float64)


@dataclass(frozen=True)
class Run:
    """What an engine is told besides the model."""

    chains: int
    cores: int
    seed: int
    #: ``advance(stage, iterations)`` reports progress, counted per chain.
    advance: Callable[[str, int], None] = lambda stage, iterations: None


class Engine(Protocol):
    """Made as ``Engine(spec, run)``, which also does any warm-up."""

    def sample(self, draws: int, thin: int) -> Draws:
        """Go on for up to ``draws * thin`` iterations of each chain, keeping every `thin`-th."""
        ...
