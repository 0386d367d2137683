"""Opening boundary files, as they are."""

import json
import warnings
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

import geopandas as gpd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from spatialepi.errors import InputError, first_few
from spatialepi.io.columns import column_key
from spatialepi.io.limits import require_areas, require_memory

_FORMATS = "GeoPackage, shapefile (zipped or not), GeoJSON, TopoJSON or GeoParquet"
_SHAPEFILE_PARTS = {".shp": "the shapes", ".shx": "the index of shapes", ".dbf": "the ids"}
_MEMORY_PER_BYTE = 4
_UNDECLARED = "ISO-8859-1"


def read_boundary_file(path: Path, layer: str | int | None, id: Any) -> gpd.GeoDataFrame:
    """Return a file's areas, with the features' own keys as a column if `id` names them."""
    if not path.exists():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    require_memory(
        path.stat().st_size * _MEMORY_PER_BYTE, f"Reading {path}", "Simplify the boundaries first."
    )
    try:
        if path.suffix.lower() in (".parquet", ".geoparquet", ".pq"):
            return _read_parquet(path)
        return _read_layer(path, layer, id or "id")
    except InputError:
        raise
    except (DataSourceError, DataLayerError, zipfile.BadZipFile, ValueError, OSError) as error:
        reason = str(error).split(";")[0].strip().rstrip(".")
        raise InputError(
            f"Cannot read boundaries from {path}: {reason}. Save them again as {_FORMATS}."
        ) from error


def _read_parquet(path: Path) -> gpd.GeoDataFrame:
    from pyarrow.parquet import read_metadata

    if path.is_file():
        require_areas(read_metadata(path).num_rows, str(path))
    return gpd.read_parquet(path)


def _locate(path: Path, layer: str | int | None) -> tuple[str, str | int | None]:
    """Return the name by which GDAL opens the data, and the layer still to be chosen in it."""
    suffix = path.suffix.lower()
    if suffix == ".zip":
        return _locate_in_archive(path, layer)
    if suffix in _SHAPEFILE_PARTS:
        _require_parts(path.name, [file.name for file in path.parent.iterdir()], str(path))
    name = str(path.resolve())
    # pyogrio takes "!" for the start of an archive's member, except in GDAL's own kind of name.
    return f"/vsisubfile/0,{name}" if "!" in name else name, layer


def _locate_in_archive(path: Path, layer: str | int | None) -> tuple[str, str | int | None]:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    root = f"/vsizip/{path.resolve().as_posix()}"
    files = [n for n in names if n.lower().endswith((".shp", ".gpkg", ".geojson", ".topojson"))]
    if not files:
        return root, layer
    if len(files) > 1:
        stems = [PurePosixPath(name).stem for name in files]
        labels = stems if len(set(stems)) == len(stems) else files
        files, layer = [files[labels.index(_choose(labels, layer, str(path)))]], None
    if files[0].lower().endswith(".shp"):
        _require_parts(files[0], names, str(path))
    return f"{root}/{files[0]}", layer


def _require_parts(name: str, beside: list[str], what: str) -> None:
    present = {other.lower() for other in beside}
    for suffix, content in _SHAPEFILE_PARTS.items():
        if (name[:-4] + suffix).lower() not in present:
            raise InputError(
                f"{what} lacks {name[:-4]}{suffix}, which holds {content}. A shapefile is several "
                "files: keep its .shp, .shx, .dbf and .prj together."
            )


def _read_layer(path: Path, layer: str | int | None, id: Any) -> gpd.GeoDataFrame:
    source, layer = _locate(path, layer)
    # Each look at a GeoJSON file parses all of it, and it has only one layer.
    layer = None if source.lower().endswith(".geojson") else _choose_layer(source, layer, str(path))
    if source.lower().endswith("json"):
        return _read_json(source, layer, id, path)
    info = pyogrio.read_info(source, layer=layer)
    require_areas(info["features"], str(path))
    key = info["fid_column"]
    keyed = column_key(key) == column_key(id) and key not in info["fields"]
    frame = pyogrio.read_dataframe(source, layer=layer, fid_as_index=keyed, on_invalid="fix")
    if info["encoding"] == _UNDECLARED:
        frame = _decode_text(frame)
    return frame.reset_index(names=key) if keyed else frame


def _decode_text(frame: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Decode the text of a shapefile that has lost its .cpg, and so was read byte for byte."""
    from spatialepi.io.text import encoding_of

    text = frame.select_dtypes("str")
    beyond_ascii = [
        cell for _, cells in text.items() for cell in cells[~cells.fillna("").str.isascii()]
    ]
    found = encoding_of("\n".join(beyond_ascii).encode(_UNDECLARED), ("utf-8", "cp1252"))
    if found is None:
        return frame
    return frame.assign(
        **text.apply(lambda c: c.str.encode(_UNDECLARED).str.decode(found, "replace"))
    )


def _read_json(source: str, layer: str | None, id: Any, path: Path) -> gpd.GeoDataFrame:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*does not support open option")  # TopoJSON
        frame = pyogrio.read_dataframe(source, layer=layer, on_invalid="fix", DATE_AS_STRING="YES")
    lacks_id = column_key(id) == "id" and "id" not in map(column_key, frame.columns)
    if lacks_id and path.suffix.lower().endswith("json"):
        # GDAL reports a feature's whole-number id no differently from a made-up position.
        document = json.loads(path.read_bytes())
        keys = [feature.get("id") for feature in document.get("features", [document])]
        if len(keys) == len(frame) and any(key is not None for key in keys):
            frame["id"] = keys
    return frame


def _choose_layer(source: str, layer: str | int | None, what: str) -> str:
    kinds = {name: kind for name, kind in pyogrio.list_layers(source) if kind is not None}
    if not kinds:
        raise InputError(f"{what} holds no shapes. Give the boundaries, as {_FORMATS}.")
    areal = [name for name, kind in kinds.items() if "Point" not in kind and "Line" not in kind]
    return _choose(areal if areal and layer is None else list(kinds), layer, what)


def _choose(names: list[str], layer: str | int | None, what: str) -> str:
    if layer is None and len(names) == 1:
        return names[0]
    if isinstance(layer, int) and 0 <= layer < len(names):
        return names[layer]
    if isinstance(layer, str) and layer in names:
        return layer
    problem = "has several layers" if layer is None else f"has no layer {layer!r}"
    raise InputError(f"{what} {problem}. Give layer= as one of {first_few(names, 20)}.")
