"""A model with its draws: what every table, map and plot is made from."""

import zlib
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spatialepi.errors import ConvergenceWarning, InputError, warn
from spatialepi.inference.draws import Draws
from spatialepi.inference.threads import available_cores
from spatialepi.results.intervals import COLUMNS, Kind, describe
from spatialepi.results.mixing import r_hat
from spatialepi.results.predictor import Predictor, other_rows, own_rows
from spatialepi.results.verdict import Verdict, judge
from spatialepi.spec.build import new_rows
from spatialepi.spec.description import ModelSpec


@dataclass(frozen=True)
class Sampling:
    """How a fit was made: the arguments of `Model.fit`, with the engine and seed settled."""

    engine: str
    ess: int
    chains: int
    cores: int | None
    max_draws: int | None
    seed: int


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """The draws of one model. Arrays of draws have the draws last."""

    spec: ModelSpec
    draws: Draws
    sampling: Sampling
    #: The versions of the packages that made the draws.
    versions: Mapping[str, str]

    @property
    def engine(self) -> str:
        """The engine that made the draws."""
        return self.sampling.engine

    @property
    def converged(self) -> bool:
        """Whether the draws passed every check. `verdict` gives the reasons."""
        return self.verdict.converged

    @cached_property
    def verdict(self) -> Verdict:
        """The outcome of the convergence checks."""
        summary, target = self.parameter_table, self.sampling.ess
        return judge(self.draws, self.parameters, summary, lambda: self.rate_table, target)

    @cached_property
    def parameters(self) -> dict[str, np.ndarray]:
        """The draws of the coefficients and the hyperparameters, by name."""
        coefficients = zip(self.spec.coefficients.names, self.draws.coefficients, strict=True)
        return dict(coefficients) | self.draws.hyperparameters

    @cached_property
    def predictor(self) -> Predictor:
        """The linear predictor and rates of the data's rows."""
        return own_rows(self.spec, self.draws, self.cores)

    @property
    def cores(self) -> int:
        """How many threads its results may use."""
        return min(self.sampling.cores or available_cores(), available_cores())

    @cached_property
    def parameter_table(self) -> pd.DataFrame:
        """The default summary of the parameters. It is shared: do not change it."""
        return self.summarise(self.parameters)

    @cached_property
    def rate_table(self) -> pd.DataFrame:
        """The default summary of the rows' rates. It is shared: do not change it."""
        values = self.predictor.map_rates(lambda rates: describe(rates, self.draws))
        return pd.DataFrame(values, columns=COLUMNS)

    def predictor_for(self, rows: pd.DataFrame, seed: int | None = None) -> Predictor:
        """Return the predictor of other rows. New groups and periods draw new effects."""
        return other_rows(self.predictor, new_rows(self.spec, rows), self.rng("effects", seed))

    def rng(self, purpose: str, seed: int | None = None) -> np.random.Generator:
        """Return random numbers that repeat for the same fit and purpose."""
        own = self.sampling.seed if seed is None else seed
        return np.random.default_rng([own, zlib.crc32(purpose.encode())])

    def summarise(
        self, quantities: Mapping[str, np.ndarray], prob: float = 0.95, kind: Kind = "eti"
    ) -> pd.DataFrame:
        """Summarise a few named vectors of draws, with the columns of ``fit.summary()``."""
        values = np.array(list(quantities.values()), float).reshape(-1, self.draws.count)
        table = describe(values, self.draws, prob, kind)
        if not self.draws.independent:
            table[:, -1] = r_hat(values, self.draws.chains)
        return pd.DataFrame(table, pd.Index(list(quantities), name="parameter"), COLUMNS)

    def stamp[Table: (pd.DataFrame, pd.Series)](self, table: Table) -> Table:
        """Mark a table that users will get with the verdict, and warn if it is a bad one."""
        table.attrs["converged"] = self.converged
        if not self.converged:
            table.attrs["warning"] = str(self.verdict)
            warn(str(self.verdict), ConvergenceWarning)
        return table


def worst_stamp(tables: Iterable[pd.DataFrame]) -> dict[Hashable, Any]:
    """Return the `attrs` for a table made from several fits': a bad verdict, if any has one."""
    return dict(min((table.attrs for table in tables), key=lambda attrs: attrs["converged"]))


def require_fit(fit: object, caller: str) -> None:
    """Refuse anything but a fitted model as the first argument of ``se.<caller>``."""
    if not isinstance(fit, Posterior):
        raise InputError(f"se.{caller} takes the result of se.fit, not a {type(fit).__name__}.")
