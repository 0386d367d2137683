"""The fixed design of a model, and the priors of its coefficients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.linalg

from spatialepi.errors import InputError, first_few
from spatialepi.spec.prior import Prior
from spatialepi.spec.rows import name_rows
from spatialepi.spec.term import Columns, Role

CENTERED = "centered_intercept"
#: The sd of a coefficient's default prior, in large effects per sd of its column.
WIDTH = 2.5
_COLLINEAR = 1e-12  # on the scale of squared correlations


@dataclass(frozen=True, eq=False)
class Coefficients:
    """The coefficients beta, on the user's scale. The intercept, if any, comes first."""

    names: tuple[str, ...]
    roles: tuple[Role, ...]
    #: Rows by coefficients.
    design: np.ndarray
    #: The columns' means over the observed rows, where there is an intercept; else, and for it, 0.
    means: np.ndarray
    #: In the order of `names`. The first key is "centered_intercept" if the prior sits there.
    priors: dict[str, Prior]
    sources: tuple[Columns, ...]

    @property
    def from_prior_scale(self) -> np.ndarray:
        """The matrix that turns the quantities that have the priors into beta."""
        matrix = np.eye(len(self.names))
        if CENTERED in self.priors:
            matrix[0] -= self.means
        return matrix

    def on_prior_scale(self, beta: np.ndarray) -> np.ndarray:
        """Turn beta (coefficients x draws) into the quantities that have the priors."""
        return np.linalg.solve(self.from_prior_scale, beta)

    def design_for(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the design of other rows."""
        design, names, _ = _stack(self.sources, rows, None)
        return design[:, [names.index(name) for name in self.names]]


def prior_keys(sources: Sequence[Columns]) -> list[str]:
    """List the keys under which a user may give these columns' priors."""
    names = [name for source in sources for name in source.names]
    groups = [source.group for source in sources if source.group and source.role != "intercept"]
    shared = ["common"] * any(source.role != "intercept" for source in sources)
    return list(dict.fromkeys([*names, *[CENTERED] * ("Intercept" in names), *groups, *shared]))


def coefficients(
    sources: Sequence[Columns],
    data: pd.DataFrame,
    observed: np.ndarray,
    chosen: Mapping[str, Prior],
    level_and_unit: tuple[float, float],
    id: str | None,
) -> Coefficients:
    """Stack the columns, check that the data can tell them apart, and settle their priors."""
    design, names, owners = _stack(sources, data, id)
    fitted = design[observed] if observed.any() else design
    kept = _needed(fitted, [owner.optional for owner in owners])
    names, owners = [names[k] for k in kept], [owners[k] for k in kept]
    design, fitted = design[:, kept], fitted[:, kept]
    given = [_chosen(name, owner, chosen) for name, owner in zip(names, owners, strict=True)]
    vague = [prior is None or prior.flat for prior in given]
    _require_identified(fitted[:, vague], np.array(names, object)[vague])

    defaults = _default_priors(fitted, *level_and_unit)
    priors = [
        prior or owner.priors.get(name, default)
        for prior, owner, name, default in zip(given, owners, names, defaults, strict=True)
    ]
    keys, means = list(names), np.zeros(len(names))
    if names[:1] == ["Intercept"]:
        means[1:] = fitted[:, 1:].mean(axis=0)
        keys[0] = "Intercept" if "Intercept" in chosen else CENTERED
    roles = tuple(owner.role for owner in owners)
    by_key = dict(zip(keys, priors, strict=True))
    return Coefficients(tuple(names), roles, design, means, by_key, tuple(sources))


def _stack(
    sources: Sequence[Columns], rows: pd.DataFrame, id: str | None
) -> tuple[np.ndarray, list[str], list[Columns]]:
    columns: dict[str, tuple[np.ndarray, Columns]] = {}
    for source in sources:
        values = np.asarray(source.values(rows), float).reshape(len(rows), len(source.names))
        for name, column in zip(source.names, values.T, strict=True):
            if not np.isfinite(column).all():
                where = name_rows(rows, ~np.isfinite(column), id)
                raise InputError(
                    f"{name!r} is not a finite number in {where}. Look for the logarithm of zero "
                    "or of a negative number."
                )
            columns.setdefault(name, (column, source))
    design = np.array([column for column, _ in columns.values()]).reshape(-1, len(rows)).T
    return design, list(columns), [source for _, source in columns.values()]


def _chosen(name: str, owner: Columns, chosen: Mapping[str, Prior]) -> Prior | None:
    keys = [name, CENTERED] if owner.role == "intercept" else [name, owner.group, "common"]
    found = [chosen[key] for key in keys if key in chosen]
    if owner.role == "intercept" and len(found) > 1:
        raise InputError(f"Give a prior for 'Intercept' or for {CENTERED!r}, not for both.")
    if found and found[0].name == "PC":
        raise InputError(f"There is no PC prior for the coefficient {name!r}.")
    return found[0] if found else None


def _null_space(design: np.ndarray) -> np.ndarray:
    """Find the combinations of columns that vanish, whatever the columns' units and origins."""
    constant = np.ptp(design, axis=0) == 0
    if (design[0, constant] != 0).any():
        design = np.where(constant, design, design - design.mean(axis=0))
    design = design / np.linalg.norm(design, axis=0).clip(1e-300)
    values, vectors = scipy.linalg.eigh(design.T @ design)
    return vectors[:, values < _COLLINEAR]


def _needed(design: np.ndarray, optional: list[bool]) -> list[int]:
    kept = [k for k, spare in enumerate(optional) if not spare]
    for k in np.flatnonzero(optional).tolist():
        if _null_space(design[:, [*kept, k]]).shape[1] == _null_space(design[:, kept]).shape[1]:
            kept.append(k)
    return sorted(kept)


def _require_identified(design: np.ndarray, names: np.ndarray) -> None:
    involved = (abs(_null_space(design)) > 1e-4).any(axis=1)
    constant = involved & (np.ptp(design, axis=0) == 0) & (names != "Intercept")
    if constant.any():
        raise InputError(
            f"{first_few(names[constant])} has the same value in every row with an outcome, so "
            "its effect cannot be estimated. Remove it from the formula."
        )
    if involved.any():
        raise InputError(
            f"The data cannot tell apart the effects of {first_few(names[involved], 8)}: one is a "
            "linear combination of the others. Remove one, or give it an informative prior."
        )


def _default_priors(design: np.ndarray, level: float, unit: float) -> list[Prior]:
    """Give Normal(0, 2.5 unit / sd), shifted to the crude level where the columns can reach it."""
    constant = np.ptp(design, axis=0) == 0
    spread = np.where(constant, abs(design[0]), design.std(axis=0))
    spread[spread == 0] = 1.0
    centres = np.zeros(design.shape[1])
    if constant[:1].any() and design[0, 0] == 1:
        centres[0] = level
    elif design.size:
        weights = np.linalg.lstsq(design / spread, np.ones(len(design)))[0] / spread
        if np.allclose(design @ weights, 1):
            centres = level * weights.round(12)
    return [
        Prior("Normal", mu=centre, sigma=WIDTH * unit / scale)
        for centre, scale in zip(centres, spread, strict=True)
    ]
