"""``spatialepi report``."""

from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import spatialepi as se
from spatialepi.cli import options
from spatialepi.cli.console import say
from spatialepi.errors import InputError

if TYPE_CHECKING:
    from spatialepi.analysis.fitting import Fit


def report(
    *,
    files: options.Files = [],  # noqa: B006 (Typer never changes it)
    columns: options.Columns,
    output: options.ReportPath = Path("report.html"),
    estimates: options.EstimatesPaths = None,
    save: Annotated[
        Path | None, options.option("Output", "FILE", "Save the fit. It holds the data.")
    ] = None,
    saved: Annotated[
        Path | None,
        options.option("Output", "FILE", "Report from a saved fit, in place of files.", "--fit"),
    ] = None,
    privacy: options.Privacy,
    design: options.Design,
    adjustment: options.Adjustment,
    wording: options.Wording,
    reading: options.Reading,
    sampling: options.Sampling,
) -> None:
    """Fit a model, and write a report that opens with no network.

    Counts from 1 to 9 are hidden from the model unless --public-data is given.

    \b
    spatialepi report areas.gpkg cases.csv --id id --cases cases --population pop
    spatialepi report months.csv --cases cases --time month --intervention 2005-01
    """
    from spatialepi.analysis.driver import checked_sampling
    from spatialepi.cli.inputs import paths_read, read_inputs
    from spatialepi.cli.modelling import build_model
    from spatialepi.cli.outputs import Outputs, deliver
    from spatialepi.reporting.options import ReportOptions
    from spatialepi.reporting.page import compose

    outputs = Outputs(output, estimates or (), save)
    choices = ReportOptions(protect=privacy.below, **asdict(adjustment), **asdict(wording))
    if saved is not None:
        fit = _load(saved, files, columns, design, reading, sampling)
        outputs.check([saved], has_shapes=fit.spec.areas is not None)
    else:
        outputs.check(paths_read(files, reading, design), has_shapes=len(files) > 1)
        inputs = read_inputs(files, columns, reading)
        model = build_model(inputs, columns, design, adjustment, privacy.below)
        choices.check(model.spec)
        checked_sampling(**asdict(sampling))
        say(f"Fitting {model.spec.statement.formula} to {len(model.spec.data):,} rows", aside=True)
        fit = model.fit(**asdict(sampling))
    deliver(compose(fit, choices), outputs, None if saved else design)


def _load(path: Path, files: list[Path], *groups: object) -> "Fit":
    changed = [
        "--" + field.name.replace("_", "-")
        for group in groups
        for field in fields(group)  # type: ignore[arg-type]
        if getattr(group, field.name) != field.default
    ]
    if files or changed:
        given = ", ".join([*map(str, files), *changed])
        raise InputError(f"A saved fit brings its own data, model and draws. Leave out {given}.")
    return se.load(path)
