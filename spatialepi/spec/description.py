"""The engine-neutral description of a model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.spec.coefficients import Coefficients
from spatialepi.spec.context import Context
from spatialepi.spec.family import Family
from spatialepi.spec.hyperparameter import Hyperparameter
from spatialepi.spec.outcome import Exposure, Measure, Outcome
from spatialepi.spec.statement import Statement
from spatialepi.spec.term import Block, Term

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from spatialepi.geometry.adjacency import Adjacency
    from spatialepi.timeline.axis import TimeAxis


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """y ~ family(size, eta, parameter), with eta = offset + X beta + sum of design @ effects.

    X is ``coefficients.design``, and each block has its matrix in `designs`.
    """

    context: Context
    family: Family
    exposure: Exposure
    outcome: Outcome
    coefficients: Coefficients
    terms: tuple[Term, ...]
    #: The terms' hyperparameters, then the family's, each with the prior in force.
    hyperparameters: tuple[Hyperparameter, ...]
    #: The name of the family's own parameter, if it has one.
    family_parameter: str | None
    #: Rows by effects, by the name of the block.
    designs: dict[str, sp.csr_array]

    @property
    def statement(self) -> Statement:
        """What the model was built from. Change it with `dataclasses.replace` to refit."""
        return self.context.statement

    @property
    def data(self) -> pd.DataFrame:
        """The user's table with a plain index, and ids spelled as the areas spell them."""
        return self.context.data

    @property
    def index(self) -> pd.Index:
        """The index of the user's table."""
        return self.statement.data.index

    @property
    def id(self) -> str | None:
        """The column of area ids."""
        return self.statement.id

    @property
    def time(self) -> str | None:
        """The column of periods."""
        return self.statement.time

    @property
    def keys(self) -> list[str]:
        """The id and time columns, where there are any."""
        return list(dict.fromkeys(key for key in (self.id, self.time) if key is not None))

    @property
    def row_keys(self) -> pd.DataFrame:
        """Those columns with the user's index, to label a table that has a row for each row."""
        return self.data[self.keys].set_axis(self.index)

    @property
    def axis(self) -> "TimeAxis | None":
        """The periods, in order and with their gaps."""
        return None if self.time is None else self.context.axis(self.time)

    @property
    def areas(self) -> "GeoDataFrame | None":
        """The boundaries."""
        return self.statement.areas

    @property
    def graph(self) -> "Adjacency | None":
        """The graph that was given or that a term uses. ``context.graph`` builds one if needed."""
        return self.context.graph_in_use

    @property
    def measure(self) -> Measure:
        """What the fitted rates are."""
        return self.exposure.measure

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        """All the terms' random effects."""
        return tuple(block for term in self.terms for block in term.blocks)

    @property
    def effect_count(self) -> int:
        """The number of random effects."""
        return sum(len(block.labels) for block in self.blocks)

    @property
    def priors(self) -> dict[str, str]:
        """Every prior in force, in words."""
        fixed = {key: str(prior) for key, prior in self.coefficients.priors.items()}
        return fixed | {hyper.name: hyper.statement for hyper in self.hyperparameters}

    @property
    def bounds(self) -> dict[str, tuple[float, float]]:
        """The lowest and highest value that each of those priors allows."""
        fixed = {key: prior.support for key, prior in self.coefficients.priors.items()}
        return fixed | {hyper.name: hyper.bounds for hyper in self.hyperparameters}

    @cached_property
    def row_block(self) -> Block | None:
        """A block of independent effects, none of which touches more than one observed row."""

        def one_per_row(block: Block) -> bool:
            design = self.designs[block.name][self.outcome.observed]
            return bool(
                block.independent
                and (np.diff(design.indptr) <= 1).all()
                and np.bincount(design.indices, minlength=1).max() <= 1
            )

        return max(filter(one_per_row, self.blocks), key=lambda b: b.field.size, default=None)

    def with_terms(self, terms: Sequence[Term]) -> "ModelSpec":
        """Swap the random terms, and leave the coefficients and the other priors as they are."""
        gone = {h.name for term in self.terms if term not in terms for h in term.hyperparameters}
        kept = tuple(hyper for hyper in self.hyperparameters if hyper.name not in gone)
        designs = {b.name: b.place(self.data).design for term in terms for b in term.blocks}
        return replace(self, terms=tuple(terms), hyperparameters=kept, designs=designs)

    def parameter(self, values: Mapping[str, Any]) -> Any:
        """Pick the family's parameter from the hyperparameters; 0 if it has none."""
        return 0.0 if self.family_parameter is None else values[self.family_parameter]
