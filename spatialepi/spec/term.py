"""What a formula term is made of. Engines, simulation and prediction know nothing else of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.gmrf.field import Field
from spatialepi.spec.hyperparameter import Hyperparameter
from spatialepi.spec.prior import Prior

#: What a part of the linear predictor stands for, so that results can keep it or leave it out.
type Role = Literal[
    "intercept", "covariate", "group", "spatial", "time", "season", "space_time", "intervention"
]
#: Hyperparameters by name: floats, arrays of one shape, or PyTensor tensors.
type Values = Mapping[str, Any]


class Placement(NamedTuple):
    """How some rows load on a block's effects."""

    #: Rows by effects: the block's own, then any new ones that these rows need.
    design: sp.csr_array
    #: ``draw_new(rng, effects, values)`` draws the new effects (new x draws) given the block's own
    #: (effects x draws) and the hyperparameters' draws. Effects in and out have unit scale.
    draw_new: Callable[[np.random.Generator, np.ndarray, Values], np.ndarray] | None = None


@dataclass(frozen=True, eq=False)
class Block:
    """A vector of random effects: ``scale * field.effects(u)``, with u drawn from `field`."""

    #: Unique in the model; it names the effects in ``fit.idata``.
    name: str
    role: Role
    field: Field
    #: One for each effect. A MultiIndex is welcome.
    labels: pd.Index
    #: Places any rows: the model's own data, or new data to predict.
    place: Callable[[pd.DataFrame], Placement]
    #: The scale, from the hyperparameters, by arithmetic alone.
    scale: Callable[[Values], Any]
    #: The hyperparameters that the field takes as its shape, in order.
    shape: tuple[str, ...] = ()

    @property
    def independent(self) -> bool:
        """Whether the effects are independent standard normals, times the scale."""
        own = self.field
        if self.shape or own.basis is not None or own.constraints is not None:
            return False
        return bool((own.matrix() != sp.eye_array(own.size)).nnz == 0)

    def times(self, multiplier: Callable[[pd.DataFrame], np.ndarray], role: Role) -> "Block":
        """Multiply each row's loading by a number, which makes the effects varying slopes."""

        def place(rows: pd.DataFrame) -> Placement:
            design, draw_new = self.place(rows)
            return Placement(sp.csr_array(sp.diags_array(multiplier(rows)) @ design), draw_new)

        return replace(self, place=place, role=role)


@dataclass(frozen=True, eq=False)
class Columns:
    """Columns of the fixed design, each with a coefficient in the summary.

    Where several terms state the same name, they share the first one's column.
    """

    names: tuple[str, ...]
    role: Role
    #: Gives the rows x names matrix for any rows.
    values: Callable[[pd.DataFrame], np.ndarray]
    #: Default priors by name, in place of Normal(0, 2.5 unit / sd(column)).
    priors: Mapping[str, Prior] = field(default_factory=dict)
    #: Under this key a user gives all these columns one prior.
    group: str = ""
    #: Whether a column is left out when the model's other columns already span it.
    optional: bool = False


@dataclass(frozen=True, eq=False)
class Term:
    """One term of a formula, such as ``bym2(id)``."""

    name: str
    #: A noun phrase for the methods paragraph: "a BYM2 spatial effect".
    description: str
    hyperparameters: tuple[Hyperparameter, ...] = ()
    blocks: tuple[Block, ...] = ()
    columns: tuple[Columns, ...] = ()
    #: Whatever the term's own results need, such as an interruption's dates.
    details: Any = None
