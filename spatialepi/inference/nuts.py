"""The `nuts` engine: the model in PyMC, sampled by nutpie.

Each chain is a sampler of its own with its own seeds, so the core count changes nothing.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from spatialepi.inference.draws import Draws, Run, storage_type
from spatialepi.inference.preconditioned import approximate_modes, precondition
from spatialepi.inference.rivals import nearest
from spatialepi.inference.translation import Translation, translate
from spatialepi.io.limits import require_memory
from spatialepi.spec.description import ModelSpec

# With fewer effects, the plain form is quick, and safer where hyperparameters are vague.
_PRECONDITIONED_FROM = 1_000
#: Warm-up iterations and the acceptance rates to aim at, the later ones after divergences.
_PLAIN, _WHITE = (400, (0.9, 0.99)), (100, (0.65, 0.9, 0.99))
_TOLERATED_DIVERGENCES = 0.002
# nutpie tunes afresh each time that a chain goes on, so the first stretch lasts this many tunings.
_FIRST_STRETCH = 4
_POLL_SECONDS = 0.02
_KEPT = "kept by spatialepi"
# A mode with this share of the posterior was missed if it has under a tenth of its due of draws.
_NOTABLE_SHARE = 0.05
_MISSED = "NUTS missed one of the posterior's modes, which a cycle with no season term can cause"


class Engine:
    """Compiles the model, and warms the chains up, when it is made."""

    def __init__(self, spec: ModelSpec, run: Run) -> None:
        self._spec, self._run = spec, run
        run.advance("Compiling", 0)
        large = spec.effect_count >= _PRECONDITIONED_FROM
        rivalled = any(hyper.rough_and_smooth for hyper in spec.hyperparameters)
        self._rivals = approximate_modes(spec, run.cores) if large or rivalled else []
        white = precondition(spec, self._rivals[0]) if large else None
        self._compiled = _compile(spec, white or translate(spec))
        self._tune, acceptances = _PLAIN if white is None else _WHITE
        self._chains = [
            _Chain(stream) for stream in np.random.default_rng(run.seed).spawn(run.chains)
        ]
        for acceptance in acceptances:
            self._acceptance = acceptance
            for chain in self._chains:
                chain.take(len(chain.diverged))  # a stretch that diverged is dropped
            self._extend(_FIRST_STRETCH * self._tune)
            if np.mean([chain.diverged for chain in self._chains]) <= _TOLERATED_DIVERGENCES:
                break

    def sample(self, draws: int, thin: int) -> Draws:
        """Go on for up to ``draws * thin`` iterations of each chain, keeping every `thin`-th.

        If at least half of those are in hand, only they are returned: they may be enough.
        """
        if draws > (in_hand := len(self._chains[0].diverged) // thin) >= draws / 2:
            draws = in_hand
        spec, iterations, count = self._spec, draws * thin, len(self._chains)
        if (lacking := iterations - len(self._chains[0].diverged)) > 0:
            self._extend(lacking + self._tune)  # with some in hand, to spare another tuning
        self._run.advance("Sampling", iterations)
        sizes = [len(spec.hyperparameters), len(spec.coefficients.names)]
        parts = [np.empty((size, draws * count)) for size in sizes]
        kind = storage_type(spec, draws * count)
        parts += [np.empty((len(block.labels), draws * count), kind) for block in spec.blocks]
        divergences, ends = 0, np.cumsum([len(part) for part in parts[:-1]])
        for k, chain in enumerate(self._chains):
            kept, diverged = chain.take(iterations)
            divergences += int(diverged.sum())
            for part, values in zip(parts, np.split(kept[thin - 1 :: thin].T, ends), strict=True):
                part[:, k::count] = values
        named = dict(zip((hyper.name for hyper in spec.hyperparameters), parts[0], strict=True))
        effects = dict(zip((block.name for block in spec.blocks), parts[2:], strict=True))
        problems = (_MISSED,) if self._missed_a_mode(named) else ()
        return Draws(count, named, parts[1], effects, divergences, problems=problems)

    def _missed_a_mode(self, values: dict[str, np.ndarray]) -> bool:
        if len(self._rivals) < 2:
            return False
        theta = [hyper.on_the_line(values[hyper.name]) for hyper in self._spec.hyperparameters]
        visits = nearest(self._rivals, np.transpose(theta))
        shares = enumerate(rival.share for rival in self._rivals)
        return any(share > max(_NOTABLE_SHARE, 10 * np.mean(visits == k)) for k, share in shares)

    def _extend(self, iterations: int) -> None:
        """Run the chains, a core each, and stop them all on any interruption."""
        run = self._run
        copies = run.chains / 2 + 3 * min(run.chains, run.cores)
        needed = int(8 * copies * self._compiled.n_expanded * (iterations + self._tune))
        require_memory(needed, "Sampling with NUTS", 'Lower ess=, or use engine="sparse".')
        settings = {"draws": iterations, "tune": self._tune, "target_accept": self._acceptance}
        waiting = list(self._chains)
        running: list[_Chain] = []
        try:
            while waiting or running:
                while waiting and len(running) < run.cores:
                    running.append(waiting.pop().start(self._compiled, settings))
                running = [chain for chain in running if not chain.finished()]
                finished = len(self._chains) - len(waiting) - len(running)
                run.advance(f"Sampling, {finished} of {len(self._chains)} chains done", 0)
        finally:
            for chain in running:
                chain.cancel()


class _Chain:
    """One chain, with the iterations that it has made and that have not been taken yet."""

    def __init__(self, stream: np.random.Generator) -> None:
        self._stream = stream
        self._position: np.ndarray | None = None
        self._kept, self.diverged = np.empty((0, 0)), np.empty(0, bool)

    def start(self, compiled: Any, settings: dict[str, Any]) -> "_Chain":
        if self._position is not None:
            compiled = replace(compiled, initial_point_func=lambda _seed: self._position)
        self._sampler = nutpie.sample(
            compiled,
            chains=1,
            cores=1,
            seed=int(self._stream.integers(2**63)),
            store_unconstrained=True,
            save_warmup=False,
            progress_bar=False,
            blocking=False,
            **settings,
        )
        return self

    def finished(self) -> bool:
        try:
            trace = self._sampler.wait(timeout=_POLL_SECONDS)
        except TimeoutError:
            return False
        new, notes = trace.posterior[_KEPT].to_numpy()[0], trace.sample_stats
        self._kept = np.vstack([self._kept, new]) if len(self._kept) else new
        self.diverged = np.append(self.diverged, notes["diverging"])
        self._position = np.array(notes["unconstrained_draw"][0, -1], float)
        return True

    def cancel(self) -> None:
        self._sampler.cancel()

    def take(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        taken = self._kept[:count], self.diverged[:count]
        self._kept, self.diverged = self._kept[count:], self.diverged[count:]
        return taken


def _compile(spec: ModelSpec, translation: Translation) -> Any:
    model, values, beta, effects = translation
    parts = [*(value[None] for value in values.values()), beta]
    parts += [effects[block.name] for block in spec.blocks]
    pm.Deterministic(_KEPT, pt.concatenate(parts), model=model)
    return nutpie.compile_pymc_model(model, var_names=[_KEPT], freeze_model=True)
