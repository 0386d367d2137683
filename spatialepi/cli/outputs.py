"""The files that a command writes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from spatialepi.cli.advice import advice_lines
from spatialepi.cli.console import UNCONVERGED, say
from spatialepi.cli.options import Design
from spatialepi.errors import InputError
from spatialepi.io.atomic import atomic_path, require_writable
from spatialepi.io.export import write_csv

if TYPE_CHECKING:
    from geopandas import GeoDataFrame

    from spatialepi.reporting.page import Report

_SIDECARS = (".dbf", ".shx", ".prj", ".cpg")


@dataclass(frozen=True)
class Outputs:
    """Where the report, the estimates and the fit go."""

    report: Path
    estimates: Sequence[Path] = ()
    fit: Path | None = None

    @property
    def paths(self) -> list[Path]:
        """All of them."""
        return [self.report, *self.estimates, *filter(None, [self.fit])]

    def check(self, inputs: Iterable[Path], has_shapes: bool) -> None:
        """Refuse, before any work, what cannot be written or would replace another file in use."""
        refuse_replacing(self.paths, inputs)
        for path in self.paths:
            require_writable(path)
        for path in self.estimates:
            if path.suffix.lower() not in (".csv", ".gpkg"):
                raise InputError(f"--estimates writes .csv or .gpkg files, not {path}.")
            if path.suffix.lower() == ".gpkg" and not has_shapes:
                raise InputError(f"{path} needs boundaries. Give them, or write a .csv file.")

    def write(self, report: "Report") -> None:
        """Write each file completely or not at all."""
        spec = report.fit.spec
        report.save(self.report)
        for path in self.estimates:
            write_estimates(report.estimates_table(), path, spec.areas, spec.id)
        if self.fit is not None:
            report.fit.save(self.fit)


def refuse_replacing(outputs: Sequence[Path], inputs: Iterable[Path]) -> None:
    """Refuse an output that is an input or another output, under whatever name."""
    read = [path.expanduser() for path in inputs]
    read += [p.with_suffix(end) for p in read if p.suffix.lower() == ".shp" for end in _SIDECARS]
    written = [path.expanduser() for path in outputs]
    for number, path in enumerate(written):
        if any(_same(path, other) for other in read):
            raise InputError(f"Cannot write {path}: it is one of the inputs. Choose another name.")
        if any(_same(path, other) for other in written[:number]):
            raise InputError(f"Two outputs are both called {path}. Give each its own name.")


def write_estimates(
    table: pd.DataFrame, path: Path, areas: "GeoDataFrame | None", id: str | None
) -> None:
    """Write a table as CSV or, with each row's boundary, as a GeoPackage."""
    if path.suffix.lower() != ".gpkg" or areas is None:
        write_csv(table, path)
        return
    import geopandas as gpd

    shapes = gpd.GeoDataFrame(table, geometry=areas.geometry.loc[table[id]].array)
    with atomic_path(path) as temporary:
        # A column of ids may well be called fid, which is GeoPackage's own default.
        shapes.to_file(temporary, layer="estimates", index=False, FID="feature_number")


def _same(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()


def deliver(report: "Report", outputs: Outputs, design: Design | None = None) -> None:
    """Write the files, print the main points, and fail if the fit did not converge."""
    outputs.write(report)
    if not report.fit.converged:
        say("Do not use these results: the fit did not converge.")
    for finding in report.findings:
        say(f"- {finding}")
    say(f"\n{report.privacy}")
    if report.fit.converged:
        for line in advice_lines(report.checks, report.fit.spec, design):
            say(line)
    say(f"Wrote {', '.join(map(str, outputs.paths))}")
    if not report.fit.converged:
        say(f"{report.fit.verdict} Raise --max-draws, or simplify the model.", aside=True)
        raise SystemExit(UNCONVERGED)
