"""What a worker does for one outcome. It reads and writes no file, so it may be anywhere."""

import io
import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spatialepi.analysis.fitting import Fit, Model
from spatialepi.analysis.protection import publishable_statement
from spatialepi.atlas.summaries import Summary
from spatialepi.errors import DataWarning, InputError
from spatialepi.gmrf.native import single_threaded_blas
from spatialepi.reporting.options import ReportOptions
from spatialepi.reporting.page import compose
from spatialepi.results import storage
from spatialepi.results.posterior import Sampling
from spatialepi.spec.build import describe
from spatialepi.spec.statement import Statement

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from spatialepi.geometry.adjacency import Adjacency

# Warning filters and BLAS's thread limit belong to the whole process, whose threads would
# otherwise mix up their outcomes' notes and change each other's rounding.
_ONE_AT_A_TIME = threading.Lock()
_ROWS = re.compile(r"(?:(?<=\brow )|(?<=\brows ))\d+(?:, \d+)*")


@dataclass(frozen=True, eq=False)
class Geography:
    """What all outcomes share. Each worker gets it once."""

    areas: "GeoDataFrame | None"
    graph: "Adjacency | None"


@dataclass(frozen=True, eq=False)
class Job:
    """One outcome's model, without its `Geography`."""

    statement: Statement
    sampling: Sampling
    options: ReportOptions
    #: A saved fit of this very model, where only the report has to be made again.
    saved: bytes | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Product:
    """All that is kept of one outcome."""

    #: None where the job's saved fit was used.
    fit: bytes | None
    report: bytes
    estimates: pd.DataFrame
    summary: Summary


@dataclass(frozen=True)
class Failure:
    """Why an outcome has no results."""

    #: For the index page, so it quotes no data.
    reason: str
    #: For the analyst. It may quote counts.
    detail: str

    @classmethod
    def of(cls, error: Exception) -> "Failure":
        """Describe an error."""
        if isinstance(error, InputError):
            return cls("Its data could not be used.", str(error))
        return cls("The computation failed.", f"{type(error).__name__}: {error}")

    def in_table(self, positions: np.ndarray) -> "Failure":
        """Renumber the rows that it names, from the outcome's own to the whole table's."""

        def renumbered(found: re.Match[str]) -> str:
            rows = list(map(int, found[0].split(", ")))
            return ", ".join(map(str, positions[rows])) if max(rows) < len(positions) else found[0]

        detail, named = _ROWS.subn(renumbered, self.detail)
        hint = " Rows are counted from 0." * (named > 0 and "counting from 0" not in detail)
        return replace(self, detail=detail + hint)


def perform(geography: Geography, job: Job, cores: int) -> Product | Failure:
    """Fit one outcome and make its report."""
    try:
        with noting_warnings() as notes, single_threaded_blas():
            saved = _loaded(job.saved)
            fit = saved or _fitted(geography, job, cores)
            report = compose(_with_cores(fit, cores), job.options)
            estimates = report.estimates_table()
            summary = Summary.of(report, [*job.notes, *notes])
            page = report.html.encode(errors="replace")
            return Product(None if saved else _as_bytes(fit), page, estimates, summary)
    except Exception as error:
        return Failure.of(error)


@contextmanager
def noting_warnings() -> Iterator[list[str]]:
    """Collect warnings about the data in place of showing them. A verdict is kept in its fit."""
    notes: list[str] = []
    with _ONE_AT_A_TIME, warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("always", DataWarning)
        warnings.showwarning = lambda message, *where: notes.append(str(message))
        yield notes


def _fitted(geography: Geography, job: Job, cores: int) -> Fit:
    """Hide the small counts first: a fit that saw them could not be published anyway."""
    spec = describe(replace(job.statement, areas=geography.areas, graph=geography.graph))
    protect = job.options.protect
    if protect is not None and (hidden := publishable_statement(spec, protect)):
        spec = describe(hidden)
    job.options.check(spec)
    return Model(spec).fit(**asdict(replace(job.sampling, cores=cores)), progress=False)


def _loaded(saved: bytes | None) -> Fit | None:
    try:
        return None if saved is None else storage.read_from(Fit, io.BytesIO(saved), "The fit")
    except InputError:
        return None  # damaged, so it is made again


def _with_cores(fit: Fit, cores: int | None) -> Fit:
    same = fit.sampling.cores == cores
    return fit if same else replace(fit, sampling=replace(fit.sampling, cores=cores))


def _as_bytes(fit: Fit) -> bytes:
    """Leave the worker's share of the cores out, since it would bind whoever loads the fit."""
    file = io.BytesIO()
    storage.write(_with_cores(fit, None), file)
    return file.getvalue()
