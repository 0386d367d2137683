"""The few words and figures of a report that the index repeats."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spatialepi.mapping.numbers import decimals_for
from spatialepi.reporting import places
from spatialepi.reporting.page import Report
from spatialepi.reporting.scale import Estimate, Scale


@dataclass(frozen=True)
class Summary:
    """One outcome's line. All but the `notes` is in its report too, and so may be published."""

    scale: Scale
    #: The period that the figures describe, if there are periods.
    period: str
    overall: Estimate
    #: The lowest and the highest area's estimate; empty if areas are not compared.
    ends: list[float]
    #: How many areas are clearly above and below the overall level.
    higher: int
    lower: int
    #: The effect of an intervention, if there is one.
    impact: str
    #: Empty if the fit converged.
    verdict: str
    failed_checks: list[str]
    approximate: bool
    #: Warnings about the data, for the analyst only.
    notes: list[str]
    #: How many areas have no row, and so are not in the overall level.
    absent: int = 0

    @classmethod
    def of(cls, report: Report, notes: list[str]) -> "Summary":
        """Pick out a report's headline figures."""
        figures, fit = report.figures, report.fit
        compared = places.varies(figures)
        spots = list(figures.latest["spot"]) if compared else []
        return cls(
            scale=figures.scale,
            period=figures.latest_label,
            overall=figures.overall,
            ends=figures.latest["mean"].agg(["min", "max"]).tolist() if compared else [],
            higher=spots.count("hot"),
            lower=spots.count("cold"),
            impact=report.findings[0].claim if figures.interventions else "",
            verdict="" if fit.converged else str(fit.verdict),
            failed_checks=[finding.title for finding in report.checks.problems],
            approximate=fit.engine == "laplace",
            notes=list(dict.fromkeys(notes)),
            absent=figures.absent_count,
        )

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Summary":
        """Undo `dataclasses.asdict`."""
        scale, overall = Scale(**saved["scale"]), Estimate(*saved["overall"])
        return replace(cls(**saved), scale=scale, overall=overall)

    def in_units_of(self, other: Scale) -> "Summary":
        """Restate the figures, so that they can stand in one column with others."""
        factor = other.per / self.scale.per
        return replace(
            self,
            scale=other,
            overall=Estimate(*(factor * value for value in self.overall)),
            ends=[factor * value for value in self.ends],
        )

    def written(self, *values: float) -> str:
        """Write a figure, or a span of two. One too small for the column is not called zero."""
        least = 10.0**-self.scale.decimals
        below, small = f"<{self.scale.number(least)}", [0 < value < least / 2 for value in values]
        texts = (below if s else self.scale.number(v) for v, s in zip(values, small, strict=True))
        return below if all(small) else " to ".join(texts)


def shared_scale(summaries: list[Summary]) -> Scale | None:
    """Choose one unit and one number of decimals, for the rarest outcome if it can be."""
    # Those that did not converge show no figures.
    summaries = [summary for summary in summaries if not summary.verdict] or summaries
    if not summaries:
        return None
    # Reports choose their own units, but 70 per 100,000 must not look larger than 7 per 1,000.
    scale = max((summary.scale for summary in summaries), key=lambda s: s.per)
    own = [s.scale.decimals - round(math.log10(scale.per / s.scale.per)) for s in summaries]
    smallest = min(abs(summary.in_units_of(scale).overall.value) for summary in summaries)
    # One outcome with next to no cases must not give the commonest a string of false digits.
    decimals = np.clip(decimals_for(np.array([smallest])), min(own), min(max(own), min(own) + 1))
    return replace(scale, decimals=max(int(decimals), 0))
