"""What to try for each misfit, leaving out whatever the model already has."""

from collections.abc import Collection

from spatialepi.io.columns import column_key
from spatialepi.results.checks.whereabouts import Whereabouts
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.formula import Call, parse

_WITH_OWN_PART = ("iid", "bym", "bym2", "leroux")
_SMOOTH = ("icar", "bym", "bym2", "leroux", "car", "matern")
_OUTLIERS = "Look for outlying {} in fit.residuals(), and for a covariate that explains them."


class Cures:
    """Each property is the advice for the finding of that name."""

    def __init__(self, spec: ModelSpec, where: Whereabouts) -> None:
        self.spec, self.id, self.time = spec, spec.id, where.time
        self._mapped = where.neighbours is not None
        self._panel = where.area is not None and bool((where.area != where.area[0]).any())
        calls = parse(spec.statement.formula, spec.data.columns).calls
        self._calls = [call for call in calls if call.kwargs.get("by") is None]

    @property
    def dispersion(self) -> str:
        """For rows that vary too much."""
        if (term := self.row_term) is None:
            return _OUTLIERS.format("rows")
        poisson = "poisson" in self.spec.family.name
        wider = 'Use family="negative_binomial", or add' if poisson else "Add"
        return f"{wider} {term} or a missing covariate."

    @property
    def area_dispersion(self) -> str:
        """For areas' totals that vary too much."""
        return f"Add {self._area_term}." if self._area_term else _OUTLIERS.format("areas")

    @property
    def period_dispersion(self) -> str:
        """For periods' totals that vary too much, or too slowly."""
        time, axis = self.time, self.spec.axis
        terms = [] if self.has(["ar1"], time) else [f"ar1({time})"]
        seasonal = any(call.function == "season" for call in self._calls)
        steps = None if axis is None else axis.steps_per_year
        if not seasonal and (axis is None or "year" not in axis.step_name):
            terms.append(f"season({time}{', period=...' * (steps is None)})")
        if terms:
            return f"Add {', or '.join(terms)}."
        return "Add a covariate that changes over time" + (
            ", or check the season's period and kind." if seasonal else "."
        )

    total_autocorrelation = period_dispersion

    @property
    def zeros(self) -> str:
        """For too many zeros."""
        plain = self.spec.family.name == "poisson"
        return "Check that missing or suppressed counts were not entered as 0." + plain * (
            ' If the zeros are real, use family="zero_inflated_poisson" or "negative_binomial".'
        )

    @property
    def moran(self) -> str:
        """For neighbours that are alike."""
        if self.has(_SMOOTH, self.id):
            return "Add a covariate that varies across the map, or check the neighbours."
        return f"Add bym2({self.id}){f', in place of iid({self.id})' * self.has(['iid'], self.id)}."

    @property
    def moran_by_period(self) -> str:
        """For neighbours that are alike within periods."""
        if self._interaction in (3, 4) or self.has(["leroux_ar1"], self.id, self.time):
            return "Add a covariate that varies by area and period, or check the neighbours."
        bare = not self.has([*_SMOOTH, "iid"], self.id)
        return f"{self._smoother(3)}{f', beside {self._area_term}' * bare}."

    @property
    def autocorrelation(self) -> str:
        """For successive periods that are alike."""
        if not self._panel:
            return self.period_dispersion
        if self._interaction in (2, 4) or self.has(["ar1", "leroux_ar1"], self.id, self.time):
            return "Add a covariate that changes over time within areas."
        return f"{self._smoother(2)}, or add ar1({self.time}, each={self.id})."

    @property
    def row_term(self) -> str | None:
        """The term that would give each row an independent effect; None if there is one."""
        keys = self._row_columns()
        if self.spec.row_block is not None or (keys and self.has(["iid"], *keys)):
            return None
        if keys == [self.id]:
            return self._area_term
        if keys == [self.id, self.time] and self._interaction == 1:
            return None
        return f"iid({', '.join(keys) or 'a column of row numbers'})"

    def has(self, functions: Collection[str], *columns: str | None) -> bool:
        """Tell whether the formula has one of these terms, over exactly these columns."""
        wanted = set(map(column_key, columns))
        return any(c.function in functions and self._columns(c) == wanted for c in self._calls)

    def _columns(self, call: Call) -> set[str]:
        named = [call.kwargs.get(key) for key in ("id", "t", "group", "each")]
        return {column_key(name) for name in [*call.args, *named] if isinstance(name, str)}

    @property
    def _area_term(self) -> str | None:
        if self.has(_WITH_OWN_PART, self.id):
            return None
        return f"{'bym2' if self._mapped and not self.has(_SMOOTH, self.id) else 'iid'}({self.id})"

    @property
    def _interaction(self) -> int | None:
        """The Knorr-Held type of the model's interaction; of several, the smoothest."""
        calls = (call for call in self._calls if call.function == "interaction")
        return max((int(c.kwargs.get("type", (*c.args[2:], 4)[0])) for c in calls), default=None)

    def _smoother(self, kind: int) -> str:
        """Ask for an interaction that is smooth as this type is, and as the present one is."""
        types = "4)" if self._interaction in (2, 3) else f"{kind}) or type=4"
        verb = "Add" if self._interaction is None else "Change the interaction to"
        return f"{verb} interaction({self.id}, {self.time}, type={types}"

    def _row_columns(self) -> list[str]:
        """List the columns that tell rows apart: the area and the period, and any strata."""
        data, keys = self.spec.data, [key for key in (self.id, self.time) if key is not None]
        strata = [name for name in self.spec.context.used if data[name].dtype.kind != "f"]
        for columns in (keys, list(dict.fromkeys([*keys, *strata]))):
            if keys and not data.duplicated(columns).any():
                return columns
        return []
