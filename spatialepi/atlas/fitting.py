"""`se.fit_many`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

from spatialepi.analysis.driver import checked_sampling
from spatialepi.atlas.folders import FolderPath, Folders
from spatialepi.atlas.index import privacy_notice
from spatialepi.atlas.plans import Plan, Recipe
from spatialepi.atlas.results import Atlas, gathered_notes
from spatialepi.atlas.running import run
from spatialepi.errors import ConvergenceWarning, DataWarning, InputError, first_few, warn
from spatialepi.reporting.options import MAP_KEYWORDS, ReportOptions
from spatialepi.spec.formula import parse
from spatialepi.spec.rows import plain_table
from spatialepi.spec.setting import settle
from spatialepi.spec.statement import MODEL_OPTIONS, Statement

if TYPE_CHECKING:
    from spatialepi.geometry.adjacency import Adjacency

_OF_REPORT = [field.name for field in fields(ReportOptions) if field.name != "map"]


def fit_many(
    formula: str,
    data: pd.DataFrame,
    by: str | Sequence[str],
    *,
    output: FolderPath = "atlas",
    fits: FolderPath | None = None,
    client: Any = None,
    engine: str = "auto",
    ess: int = 400,
    chains: int = 4,
    cores: int | None = None,
    max_draws: int | None = None,
    seed: int | None = None,
    progress: bool = True,
    **options: Any,
) -> Atlas:
    """Fit one model to each outcome in a long table, and write an atlas of their reports.

    Each fit is saved as it ends. Calling again fits only the outcomes that are new, or whose data
    or settings have changed. An outcome that fails is listed, and costs the others nothing. As in
    `se.report`, counts from 1 to 9 are hidden from the models unless `protect` says otherwise.

    Parameters
    ----------
    formula, data
        As in `se.fit`. The table holds the rows of all outcomes.
    by
        The columns that tell outcomes apart, such as ``["cause", "sex"]``.
    output
        The folder to send: ``index.html``, ``estimates.csv`` and ``reports/``.
    fits
        The folder of saved fits, which hold the data. By default it lies beside `output`, with
        ``-fits`` added to the name.
    client
        A Dask client, cluster or scheduler's address. By default this machine does the work.
    cores
        How many of this machine's cores to use; by default all. It changes nothing in the result.
    seed
        Each outcome's seed is made from this, by default 0, and from its label.
    engine, ess, chains, max_draws, progress
        As in `se.fit`.
    **options
        The keywords of `se.model`, such as `areas`, `population` and `family`, and those of
        `se.report`, such as `title`, `per`, `age` and `protect`.

    Raises
    ------
    InputError
        Before any sampling, if no outcome can be fitted as asked.
    """
    folders = Folders.of(output, fits)
    sampling = checked_sampling(engine, ess, chains, cores, max_draws, 0 if seed is None else seed)
    of_model, of_report = _sorted_options(options)
    table = plain_table(data)
    stated = settle(Statement(formula, data, **of_model), parse(formula, table.columns), table)

    def state(rows: pd.DataFrame, graph: "Adjacency | None") -> Statement:
        return replace(stated, data=rows, graph=stated.graph if graph is None else graph)

    settings = {key: getattr(stated, key) for key in MODEL_OPTIONS if key not in ("areas", "graph")}
    plan = Plan.of(data, by, Recipe(state, [formula, settings], sampling, of_report), folders)
    atlas = run(plan, client, progress)
    print(f"{privacy_notice(plan)}\n{atlas}")
    _warn(plan)
    return atlas


def _sorted_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], ReportOptions]:
    known = [*MODEL_OPTIONS, *_OF_REPORT, *MAP_KEYWORDS]
    if unknown := [key for key in options if key not in known]:
        raise InputError(
            f"se.fit_many has no option {first_few(unknown)}. Besides output=, fits=, client= and "
            f"those for sampling, it takes {', '.join(known)}."
        )
    given = {key: value for key, value in options.items() if value is not None or key == "protect"}
    model, report, map = (
        {key: given[key] for key in keys if key in given}
        for keys in (MODEL_OPTIONS, _OF_REPORT, MAP_KEYWORDS)
    )
    return model, ReportOptions(**report, map=map)


def _warn(plan: Plan) -> None:
    for note in gathered_notes(plan):
        warn(note)
    for status, what, kind in (
        ("failed", "could not be fitted", DataWarning),
        ("unconverged", "did not converge", ConvergenceWarning),
    ):
        if titles := [entry.outcome.title for entry in plan.entries if entry.status == status]:
            message = f"{first_few(titles)} {what}. The result's .problems says why."
            warn(message, kind)
