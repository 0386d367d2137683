"""Which form of a prior the sampler sees by default. All give the same distribution."""

from typing import Any, Literal

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import ancestors
from pytensor.tensor import TensorVariable

from spatialepi.errors import InputError

type Form = bool | Literal["partly"]

# Below this many areas any form takes a moment, and the non-centred one is the safest.
_CENTERED_FROM = 500


def field_form(areas: int, centered: bool | None) -> bool:
    """Choose the form of a single field."""
    if centered not in (None, True, False):
        raise InputError(f"centered= must be True or False here, not {centered!r}.")
    return areas >= _CENTERED_FROM if centered is None else centered


def convolution_form(areas: int, centered: Form | None, mu: Any) -> Form:
    """Choose the form of BYM or BYM2. The centred one would hold back slopes that `mu` omits."""
    if centered == "partly":
        return centered
    if centered is None and areas >= _CENTERED_FROM and not _holds_the_slopes(pt.as_tensor(mu)):
        return "partly"
    return field_form(areas, centered)


def _holds_the_slopes(mu: TensorVariable) -> bool:
    """Tell whether a vector holds the model's unbounded variables, bar at most an intercept."""
    model, inside = pm.modelcontext(None), set(ancestors([mu]))
    unbounded = [rv for rv in model.free_RVs if model.rvs_to_transforms[rv] is None]
    outside = [rv.type.shape for rv in unbounded if rv not in inside]
    return mu.ndim > 0 and len(outside) < len(unbounded) and outside in ([], [()], [(1,)])
