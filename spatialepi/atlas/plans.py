"""From a table and one model to the work that an atlas needs, checked before any of it starts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pandas as pd

import spatialepi
from spatialepi.atlas.disclosure import refuse_revealing_totals
from spatialepi.atlas.fingerprints import digest
from spatialepi.atlas.folders import Folders
from spatialepi.atlas.jobs import Failure, Geography, Job, Product, noting_warnings
from spatialepi.atlas.outcomes import Outcome, split
from spatialepi.atlas.records import Record
from spatialepi.atlas.summaries import Summary
from spatialepi.epi.groups import Columns
from spatialepi.errors import InputError
from spatialepi.reporting.options import ReportOptions
from spatialepi.reporting.sentences import capital
from spatialepi.results.posterior import Sampling
from spatialepi.spec.build import describe
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.statement import Statement

if TYPE_CHECKING:
    from spatialepi.geometry.adjacency import Adjacency


@dataclass(frozen=True, eq=False)
class Recipe:
    """How every outcome is modelled, sampled and reported."""

    #: States the model of one outcome's rows, on a graph if one has been built already.
    state: Callable[[pd.DataFrame, "Adjacency | None"], Statement]
    #: All that `state` depends on, but for the rows, the areas and the graph.
    settings: Any
    sampling: Sampling
    options: ReportOptions


@dataclass(eq=False)
class Entry:
    """One outcome, and how far it has got."""

    outcome: Outcome
    record: Record
    seed: int
    options: ReportOptions
    summary: Summary | None = None
    failure: Failure | None = None
    #: Whether its fit was made in this run.
    fitted: bool = False

    @property
    def status(self) -> str:
        """One of "done", "unconverged", "failed" and "pending"."""
        if self.summary is not None:
            return "unconverged" if self.summary.verdict else "done"
        return "pending" if self.failure is None else "failed"

    def finish(self, result: Product | Failure) -> None:
        """Save a worker's result."""
        if isinstance(result, Failure):
            self.failure = result.in_table(self.outcome.positions)
            self.record.discard_if_stale()
        else:
            self.record.save(result)
            self.summary, self.fitted = result.summary, result.fit is not None


@dataclass(frozen=True, eq=False)
class Plan:
    """An atlas's outcomes, and what they share."""

    recipe: Recipe
    folders: Folders
    #: One outcome's model, which stands for all in what the index says of them.
    example: ModelSpec
    #: Each entry's values in the `by` columns.
    keys: pd.DataFrame
    entries: list[Entry]

    @classmethod
    def of(cls, data: pd.DataFrame, by: Columns, recipe: Recipe, folders: Folders) -> "Plan":
        """Split the table, build the graph once, and refuse what no outcome could get past."""
        keys, outcomes = split(data, by)
        example = _first_model(outcomes, recipe)
        _refuse_own_columns(keys, example)
        if recipe.options.protect is not None:
            refuse_revealing_totals(outcomes, example, recipe.options.protect)
        sampling = replace(recipe.sampling, cores=None)
        shared = digest(
            spatialepi.__version__, recipe.settings, sampling, recipe.options.protect,
            example.areas, example.graph,
        )  # fmt: skip
        entries = []
        for outcome in outcomes:
            options = _titled(recipe.options, outcome)
            fit_key = digest(shared, outcome.label, outcome.fingerprint(example.outcome.column))
            record = Record(folders, outcome.name, fit_key, digest(options))
            entries.append(Entry(outcome, record, outcome.seed(sampling.seed), options))
        return cls(recipe, folders, example, keys, entries)

    @property
    def geography(self) -> Geography:
        """The areas as read, and the graph."""
        return Geography(self.example.areas, self.example.graph)

    def job(self, entry: Entry) -> Job:
        """Describe one outcome's work."""
        with noting_warnings() as notes:
            statement = self.recipe.state(entry.outcome.rows, self.example.graph)
        bare = replace(statement, areas=None, graph=None)
        sampling = replace(self.recipe.sampling, seed=entry.seed)
        return Job(bare, sampling, entry.options, entry.record.saved_fit(), tuple(notes))


def _first_model(outcomes: list[Outcome], recipe: Recipe) -> ModelSpec:
    """Build the first model that can be built. A fault in every outcome is one in the settings."""
    errors = []
    for outcome in outcomes:
        try:
            with noting_warnings():  # its worker will note them
                spec = describe(recipe.state(outcome.rows, None))
                recipe.options.check(spec)
        except InputError as error:
            errors.append(Failure.of(error).in_table(outcome.positions).detail)
        else:
            return spec
    if len(set(errors)) == 1:
        raise InputError(errors[0])
    raise InputError(f"No outcome can be fitted. For {outcomes[0].title!r}: {errors[0]}")


def _refuse_own_columns(keys: pd.DataFrame, example: ModelSpec) -> None:
    for column in keys.columns.intersection([example.outcome.column, *example.keys]):
        raise InputError(
            f"Column {column!r} holds the model's counts, areas or periods, so it cannot tell "
            "outcomes apart. Take it out of by=, or out of the model."
        )


def _titled(options: ReportOptions, outcome: Outcome) -> ReportOptions:
    title = f"{options.title}: {outcome.title}" if options.title else capital(outcome.title)
    return replace(options, title=title)
