"""The saved form of a fit: a ZIP of a JSON manifest, Arrow tables and NumPy arrays.

It holds the model as stated and the draws. Loading builds the model again, under the same rules
as any formula, and checks that it is the model that the draws came from.
"""

import json
import os
import warnings
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.epi.substitutes import NOTE
from spatialepi.errors import DataWarning, InputError
from spatialepi.inference.draws import Draws
from spatialepi.io.atomic import atomic_path
from spatialepi.io.limits import require_memory
from spatialepi.results.frames import read_frame, write_frame
from spatialepi.results.posterior import Posterior, Sampling
from spatialepi.results.predictor import own_rows
from spatialepi.spec.build import describe
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.prior import Prior
from spatialepi.spec.statement import Statement

FORMAT, VERSION = "spatialepi fit", 1
_ARGUMENTS = ("formula", "id", "time", "family", "population", "expected", "trials", "suppressed")
_DAMAGED = (zipfile.BadZipFile, KeyError, IndexError, TypeError, ValueError, EOFError, OSError)


def save(fit: Posterior, path: str | os.PathLike[str]) -> None:
    """Write the fit to one file, completely or not at all. `se.load` reads it.

    The file holds the whole table of data, so it is as sensitive as they are.
    """
    with atomic_path(path) as temporary:
        write(fit, temporary)


def write(fit: Posterior, file: Path | IO[bytes]) -> None:
    """Write the saved form straight to a file or a stream."""
    with zipfile.ZipFile(file, "w") as archive:
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "versions": dict(fit.versions),
            "sampling": asdict(fit.sampling),
            "priors_in_force": fit.spec.priors,
            "statement": _write_statement(archive, fit.spec),
            "draws": _write_draws(archive, fit.draws),
        }
        _write_array(archive, "check", _fingerprint(fit.spec, fit.draws))
        text = json.dumps(manifest, indent=1, default=lambda numbers: numbers.tolist())
        archive.writestr(zipfile.ZipInfo("manifest.json"), text)


def read[P: Posterior](kind: type[P], path: str | os.PathLike[str]) -> P:
    """Read a saved fit as this kind of posterior."""
    if not Path(path).expanduser().is_file():
        raise InputError(f"There is no file {path}.")
    return read_from(kind, Path(path).expanduser(), str(path))


def read_from[P: Posterior](kind: type[P], file: Path | IO[bytes], name: str) -> P:
    """Read a file or a stream, which messages call `name`."""
    try:
        with zipfile.ZipFile(file) as archive, warnings.catch_warnings():
            warnings.simplefilter("ignore", DataWarning)  # each was given when the fit was made
            manifest = _read_manifest(archive)
            spec = describe(_read_statement(archive, manifest["statement"]))
            draws = _read_draws(archive, manifest["draws"])
            _require_same_model(spec, draws, _read_array(archive, "check"))
            return kind(spec, draws, Sampling(**manifest["sampling"]), manifest["versions"])
    except InputError as error:
        raise InputError(f"Cannot load {name}: {error}") from None
    except _DAMAGED as error:
        raise InputError(f"{name} is not a saved fit, or is damaged ({error}).") from None


def _read_manifest(archive: zipfile.ZipFile) -> dict[str, Any]:
    size = sum(member.file_size for member in archive.infolist())
    require_memory(size, "It", "Load it on a larger machine.")
    manifest = json.loads(archive.read("manifest.json"))
    if manifest["format"] != FORMAT:
        raise ValueError("its manifest names another format")
    if manifest["version"] > VERSION:
        raise InputError(
            f"It has format version {manifest['version']}, and this release reads up to "
            f"{VERSION}. Upgrade spatialepi."
        )
    return dict(manifest)


def _write_statement(archive: zipfile.ZipFile, spec: ModelSpec) -> dict[str, Any]:
    statement, areas, graph = spec.statement, spec.areas, spec.graph
    entry = {name: getattr(statement, name) for name in _ARGUMENTS}
    entry["priors"] = {key: asdict(prior) for key, prior in statement.priors.items()}
    entry["attrs"] = {key: note for key, note in statement.data.attrs.items() if key == NOTE}
    tables = {"data": pd.DataFrame(statement.data)}
    if areas is not None:
        tables["areas"] = areas.to_wkb()
        entry["geometry"] = areas.active_geometry_name
        entry["crs"] = None if areas.crs is None else areas.crs.to_wkt()
    if graph is not None:
        links = graph.matrix.tocoo()
        tables["ids"] = pd.DataFrame(index=graph.ids)
        tables["links"] = pd.DataFrame({"from": links.row, "to": links.col, "weight": links.data})
    entry["tables"] = {}
    for name, table in tables.items():
        with archive.open(f"{name}.arrow", "w", force_zip64=True) as file:
            entry["tables"][name] = write_frame(table, file)
    return entry


def _read_statement(archive: zipfile.ZipFile, entry: dict[str, Any]) -> Statement:
    import geopandas as gpd

    from spatialepi.geometry.adjacency import Adjacency

    tables, areas, graph = {}, None, None
    for name, labels in entry["tables"].items():
        with archive.open(f"{name}.arrow") as file:
            tables[name] = read_frame(file, labels)
    tables["data"].attrs = entry.get("attrs", {})
    if "areas" in tables:
        table, column = tables["areas"], entry["geometry"]
        table[column] = gpd.GeoSeries.from_wkb(table[column])
        areas = gpd.GeoDataFrame(table, geometry=column, crs=entry["crs"])
    if "links" in tables:
        ids, links = tables["ids"].index, tables["links"]
        matrix = sp.csr_array((links["weight"], (links["from"], links["to"])), (len(ids),) * 2)
        graph = Adjacency(matrix, areas if areas is not None and areas.index.equals(ids) else ids)
    priors = {key: Prior(p["name"], **p["params"]) for key, p in entry["priors"].items()}
    arguments = {name: entry[name] for name in _ARGUMENTS}
    return Statement(data=tables["data"], areas=areas, graph=graph, priors=priors, **arguments)


def _write_draws(archive: zipfile.ZipFile, draws: Draws) -> dict[str, Any]:
    _write_array(archive, "coefficients", draws.coefficients)
    _write_array(archive, "hyperparameters", np.array(list(draws.hyperparameters.values())))
    for k, effects in enumerate(draws.effects.values()):
        _write_array(archive, f"effects_{k}", effects)
    notes = ("chains", "divergences", "independent", "problems")
    names = {"hyperparameters": list(draws.hyperparameters), "effects": list(draws.effects)}
    return names | {note: getattr(draws, note) for note in notes}


def _read_draws(archive: zipfile.ZipFile, entry: dict[str, Any]) -> Draws:
    return Draws(
        entry["chains"],
        dict(zip(entry["hyperparameters"], _read_array(archive, "hyperparameters"), strict=True)),
        _read_array(archive, "coefficients"),
        {name: _read_array(archive, f"effects_{k}") for k, name in enumerate(entry["effects"])},
        entry["divergences"],
        entry["independent"],
        tuple(entry["problems"]),
    )


def _write_array(archive: zipfile.ZipFile, name: str, array: np.ndarray) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
        np.lib.format.write_array(file, array, allow_pickle=False)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with archive.open(f"{name}.npy") as file:
        return np.lib.format.read_array(file, allow_pickle=False)


def _fingerprint(spec: ModelSpec, draws: Draws) -> np.ndarray:
    """Return the last draw's linear predictor, which any change to the design would move."""
    last = Draws(
        1, {}, draws.coefficients[:, -1:], {k: v[:, -1:].copy() for k, v in draws.effects.items()}
    )
    return own_rows(spec, last, 1).eta()[:, 0]


def _require_same_model(spec: ModelSpec, draws: Draws, check: np.ndarray) -> None:
    """Compare shapes first: the compiled code that reads the draws trusts them."""
    wanted: dict[str, tuple[int, ...]] = {
        block.name: (len(block.labels), draws.count) for block in spec.blocks
    }
    wanted |= {hyper.name: (draws.count,) for hyper in spec.hyperparameters}
    found = {name: x.shape for name, x in (draws.effects | draws.hyperparameters).items()}
    if found != wanted or not np.allclose(_fingerprint(spec, draws), check, atol=1e-6):
        raise ValueError("its draws do not belong to its model")
