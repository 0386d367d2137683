"""The data behind a report's sortable table. The script in the page writes the rows."""

import math
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from spatialepi.mapping.markup import script_json
from spatialepi.reporting.figures import BAND, Figures
from spatialepi.reporting.sentences import capital

#: In a column of counts, what stands for one that is hidden.
HIDDEN = -1
_SPOTS = ("Lower", "No clear difference", "Higher")


def table_data(figures: Figures) -> Markup:
    """Return JSON that is safe inside a script element.

    Each column has `values`: numbers, or positions in its `levels`. Numbers are rounded as shown.
    """
    columns = [*_keys(figures), *_counts(figures), *_estimates(figures), *_comparison(figures)]
    latest = int(figures.observed_steps[-1]) if figures.area_count > 1 else None
    warning = "" if figures.fit.converged else str(figures.fit.verdict)
    return script_json({"columns": columns, "latest": latest, "warning": warning})


def _keys(figures: Figures) -> list[dict[str, Any]]:
    spec, columns = figures.spec, []
    if spec.id is not None:
        if named := not figures.names.equals(figures.ids):
            columns.append(_text("name", capital(figures.place), figures.names))
        columns.append(_text("id", "Code" if named else capital(figures.place), figures.ids))
    if spec.axis is not None:
        steps = figures.steps(figures.rates).tolist()
        label = capital(spec.axis.step_name)
        columns.append(
            {"key": "period", "label": label, "levels": spec.axis.labels, "values": steps}
        )
    return columns


def _counts(figures: Figures) -> list[dict[str, Any]]:
    if figures.spec.family.outcome == "real":
        return []
    counts, hidden = figures.counts(figures.cells.groups)
    if np.isnan(counts).all():
        return []
    label = capital(figures.scale.events.split()[-1])
    return [_numbers("cases", label, np.where(hidden, HIDDEN, counts), 0) | {"hidden": HIDDEN}]


def _estimates(figures: Figures) -> list[dict[str, Any]]:
    scale, labels = figures.scale, (figures.scale.heading, "Lower 95% limit", "Upper 95% limit")
    columns = [
        _numbers(key, label, scale.per * figures.rates[key].to_numpy(), scale.decimals)
        for key, label in zip(BAND, labels, strict=True)
    ]
    doubtful = ~figures.rates["reliable"] & figures.rates["mean"].notna()
    columns[0]["doubtful"] = np.flatnonzero(doubtful).tolist()
    return columns


def _comparison(figures: Figures) -> list[dict[str, Any]]:
    if "spot" not in figures.rates:
        return []
    codes = figures.rates["spot"].cat.codes.tolist()
    return [{"key": "spot", "label": "Against overall", "levels": _SPOTS, "values": codes}]


def _text(key: str, label: str, values: pd.Series) -> dict[str, Any]:
    codes, levels = values.factorize()
    return {"key": key, "label": label, "levels": levels.tolist(), "values": codes.tolist()}


def _numbers(key: str, label: str, values: np.ndarray, decimals: int) -> dict[str, Any]:
    """Store whole multiples of the last decimal place, which take the least room."""
    whole = np.rint(values * 10.0**decimals).tolist()
    stored = [int(value) if math.isfinite(value) else None for value in whole]
    return {"key": key, "label": label, "decimals": decimals, "values": stored}
