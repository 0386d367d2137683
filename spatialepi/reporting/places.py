"""What a report says about the overall level and the differences between areas."""

import pandas as pd

from spatialepi.reporting.charts import Bar, BarChart
from spatialepi.reporting.figures import BAND, Figures
from spatialepi.reporting.scale import Estimate
from spatialepi.reporting.sentences import KeyFigure, Point, capital, listed, plural

_RANKED = 10
_NAMED = 3
_SIDES = {"hot": 1, "cold": -1}


def overall_point(figures: Figures) -> Point:
    """State the level of all areas together."""
    scale, overall = figures.scale, figures.overall
    when = figures.during(figures.observed_steps[-1])
    whole = "overall " * (figures.area_count > 1)
    claim = f"The {whole}{scale.noun}{when} was {scale.number(overall.value)}{scale.unit}."
    detail = f"The 95% interval is {scale.span(overall)}."
    if figures.area_count > 1 and len(figures.latest) < figures.area_count and when:
        total = plural(figures.area_count, figures.place)
        detail += f" Only {len(figures.latest):,} of the {total} have an estimate then."
    if absent := figures.absent_count:
        # Tables often drop the areas with no cases, which raises the overall level.
        detail += f" It leaves out {plural(absent, 'area')} with no row in the table."
    if figures.spec.measure == "relative_risk" and scale.per == 1:
        detail += f" A relative risk of 1 means as many {scale.events} as expected."
    elif figures.spec.measure == "count" and len(figures.periods.groups) < len(figures.spec.data):
        detail += " This is an average over the table's rows, whatever their populations."
    return Point(claim, detail)


def place_points(figures: Figures) -> list[Point]:
    """State which areas stand out, and how far apart the extremes are."""
    table, scale, place = figures.latest, figures.scale, figures.place
    if not varies(figures):
        return [Point(f"The model gives every {place} the same {scale.noun}.")]
    ends = [_estimate(table.iloc[end]) for end in (0, -1)]
    extremes = Point(
        f"Estimates ranged from {scale.number(ends[1].value)} in {table['name'].iloc[-1]} to "
        f"{scale.number(ends[0].value)}{scale.unit} in {table['name'].iloc[0]}.",
        f"Their 95% intervals are {scale.span(ends[1])} and {scale.span(ends[0])}.",
    )
    return [_standing_out(figures), extremes]


def varies(figures: Figures) -> bool:
    """Tell whether there are areas to compare, and the model lets them differ."""
    if figures.area_count < 2 or len(figures.latest) < 2:
        return False
    means = figures.latest["mean"]
    return bool(means.max() - means.min() > 1e-6 * means.abs().max())


def key_figures(figures: Figures) -> list[KeyFigure]:
    """Return the overall level, and the numbers of areas above and below it."""
    scale = figures.scale
    label = capital(f"{'overall ' * (figures.area_count > 1)}{scale.noun}")
    label += f", {figures.latest_label}" if figures.latest_label else ""
    detail = scale.unit.strip() or f"95% interval {scale.span(figures.overall)}"
    found = [KeyFigure(label, scale.number(figures.overall.value), detail)]
    if varies(figures):
        total = f"of {plural(len(figures.latest), figures.place)}"
        for spot, side in (("hot", "higher"), ("cold", "lower")):
            count = (figures.latest["spot"] == spot).sum()
            found.append(KeyFigure(f"Clearly {side}", f"{count:,}", total))
    return found


def ranking(figures: Figures) -> BarChart:
    """Chart the highest and the lowest areas."""
    table, scale = figures.latest, figures.scale
    shared = table["name"].duplicated(keep=False)

    def bar(position: int) -> Bar:
        row = table.iloc[position]
        value, detail = _estimate(row), row["id"] if shared.iloc[position] else ""
        side = _SIDES.get(row["spot"], 0)
        return Bar(row["name"], detail, value, scale.number(value.value), scale.span(value), side)

    bars: list[Bar | None]
    if len(table) <= 2 * _RANKED + 1:
        bars = list(map(bar, range(len(table))))
    else:
        bars = [*map(bar, range(_RANKED)), None, *map(bar, range(-_RANKED, 0))]
    ratio = figures.spec.measure == "relative_risk"
    return BarChart.of(scale.heading, bars, figures.overall.value, ratio)


def _standing_out(figures: Figures) -> Point:
    table, noun, place = figures.latest, figures.scale.noun, figures.place
    high, low = table[table["spot"] == "hot"], table[table["spot"] == "cold"]
    when = figures.during(figures.observed_steps[-1])
    if high.empty and low.empty:
        outcome, detail = (
            figures.spec.outcome,
            f"The differences between {place}s could be due to chance.",
        )
        if outcome.censored[outcome.observed].mean() > 0.5:
            detail = (
                "Most counts entered the model only as a range, which can hide real differences."
            )
        return Point(f"No {place} was clearly above or below the overall {noun}{when}.", detail)
    claim = (
        f"Of {plural(len(table), place)}, {_were(len(high))} clearly above the overall "
        f"{noun}{when} and {_were(len(low))} clearly below it."
    )
    return Point(
        claim, f"{_named(high, 'above', 'highest')} {_named(low[::-1], 'below', 'lowest')}".strip()
    )


def _named(table: pd.DataFrame, side: str, extreme: str) -> str:
    if table.empty:
        return ""
    names = listed(table["name"].head(_NAMED).tolist())
    if len(table) > _NAMED:
        return f"The {extreme} of those {side} were {names}."
    return f"The one {side} was {names}." if len(table) == 1 else f"Those {side} were {names}."


def _were(count: int) -> str:
    return f"{count:,} {'was' if count == 1 else 'were'}" if count else "none was"


def _estimate(row: pd.Series) -> Estimate:
    return Estimate(*map(float, row[BAND]))
