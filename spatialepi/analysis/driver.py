"""Runs an engine until its draws pass the checks, or until the cap."""

import math
import platform
import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module, metadata
from numbers import Integral
from typing import Any

import spatialepi
from spatialepi.analysis.progress import Progress, progress_bar
from spatialepi.errors import InputError
from spatialepi.gmrf.native import single_threaded_blas
from spatialepi.inference.draws import Draws, Engine, Run, storage_type
from spatialepi.inference.latent import unsupported
from spatialepi.inference.threads import available_cores
from spatialepi.io.limits import require_memory
from spatialepi.results.posterior import Posterior, Sampling
from spatialepi.spec.description import ModelSpec

ENGINES = ("auto", "sparse", "nuts", "laplace")
#: Without `max_draws`, a chain stops after this many iterations for each effective draw wanted.
CAP_PER_ESS = 25
# Draws are thinned to stay within this many stored values, and this many in a chain.
_STORED_VALUES, _STORED_DRAWS = 100_000_000, 2_500
# Up to this many effects, `auto` tries NUTS on a model that the sparse engine mixed badly.
_SECOND_TRY = 5_000


def checked_sampling(
    engine: str, ess: int, chains: int, cores: int | None, max_draws: int | None, seed: int | None
) -> Sampling:
    """Check the options, and draw a seed if there is none, so that the fit can be repeated."""
    if engine not in ENGINES:
        raise InputError(f"Unknown engine {engine!r}. Use one of: {', '.join(ENGINES)}.")
    return Sampling(
        engine,
        _whole(ess, "ess", 1),
        _whole(chains, "chains", 1),
        None if cores is None else _whole(cores, "cores", 1),
        None if max_draws is None else _whole(max_draws, "max_draws", 4),
        secrets.randbelow(2**31) if seed is None else _whole(seed, "seed", 0),
    )


def run[P: Posterior](kind: type[P], spec: ModelSpec, sampling: Sampling, progress: bool) -> P:
    """Fit a model, and return it as this kind of posterior."""
    if not spec.outcome.observed.any():
        raise InputError(f"Column {spec.outcome.column!r} has no outcome in any row with exposure.")
    reason = unsupported(spec)
    if reason and sampling.engine in ("sparse", "laplace"):
        raise InputError(f'The {sampling.engine} engine does not apply: {reason}. Use "nuts".')
    engines = [sampling.engine]
    if sampling.engine == "auto":
        second_try = sampling.max_draws is None and spec.effect_count <= _SECOND_TRY
        engines = ["nuts"] if reason else ["sparse", *["nuts"] * second_try]
    fits = []
    for engine in engines:
        with progress_bar(progress) as bar, single_threaded_blas():
            settled = replace(sampling, engine=engine)
            fits.append(_sample(spec, settled, bar, lambda d, s: kind(spec, d, s, _versions())))
        if fits[-1].converged:
            return fits[-1]
    return max(fits, key=lambda fit: fit.verdict.lowest_ess)


def _sample[P: Posterior](
    spec: ModelSpec, sampling: Sampling, bar: Progress, wrap: Callable[[Draws, Sampling], P]
) -> P:
    chains = sampling.chains
    cap = sampling.max_draws or CAP_PER_ESS * max(sampling.ess, 400)
    first = min(_first_draws(spec, sampling), cap)
    most = max(2 * first, min(_STORED_VALUES // (chains * spec.effect_count + 1), _STORED_DRAWS))
    _require_room(spec, first * chains)
    run = Run(chains, sampling.cores or available_cores(), sampling.seed, bar.advance)
    engine: Engine = import_module(f"spatialepi.inference.{sampling.engine}").Engine(spec, run)

    bar.total, thin = first, 1
    fit = wrap(engine.sample(first, thin), sampling)
    done = fit.draws.count // chains
    while not (fit.converged or fit.draws.independent or fit.draws.problems) and done + thin <= cap:
        shortfall = 1.15 * sampling.ess / max(fit.verdict.lowest_ess, 1.0)
        bar.total = min(math.ceil(done * min(max(shortfall, 1.2), 3.0)), cap)
        draws = fit.draws
        del fit
        while bar.total > most * thin:
            draws, thin = draws.thinned(2), 2 * thin
        more = max((bar.total - done) // thin, 1)
        _require_room(spec, draws.count + 2 * more * chains)
        fit = wrap(draws.followed_by(engine.sample(more, thin)), sampling)
        done += (fit.draws.count - draws.count) // chains * thin
        del draws
    return fit


def _first_draws(spec: ModelSpec, sampling: Sampling) -> int:
    """Aim a little past the target: the lowest of many noisy estimates has to reach it."""
    cheap = max(spec.effect_count, len(spec.data)) < 1_000
    total = sampling.ess * (2.5 if cheap else 2.0)
    return 2 * math.ceil(max(total / sampling.chains, 50) / 2)


def _require_room(spec: ModelSpec, draws: int) -> None:
    size = draws * (spec.effect_count * storage_type(spec, draws).itemsize + 8 * 16)
    advice = "Lower ess=, or use fewer areas, periods or effects for each row."
    require_memory(size, f"Storing {draws:,} draws of {spec.effect_count:,} effects", advice)


def _whole(value: Any, name: str, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name}= must be a whole number of at least {least}, not {value!r}.")
    return int(value)


@cache
def _versions() -> dict[str, str]:
    libraries = ("numpy", "scipy", "pandas", "numba", "formulaic", "pymc", "nutpie")
    found = {name: metadata.version(name) for name in libraries}
    return {"spatialepi": spatialepi.__version__, "python": platform.python_version(), **found}
