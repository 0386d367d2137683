"""GAL, INLA graph and BUGS files."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.errors import InputError, first_few
from spatialepi.io.atomic import atomic_path
from spatialepi.io.cells import to_floats
from spatialepi.io.ids import clean_ids
from spatialepi.io.limits import require_areas

type FilePath = str | os.PathLike[str]

_BUGS_VECTOR = re.compile(r"\b(num|adj|weights)[`\"']?\s*(?:=|<-)\s*c\s*\(([^()]*)\)")
_PER_LINE = 10


def read_gal(path: FilePath) -> tuple[sp.csr_array, pd.Index]:
    """Return a GAL file's links and its ids."""
    header, _, body = _text(path).strip().partition("\n")
    words = header.split()
    if len(words) > 1 and words[0] != "0":
        raise InputError(f"{path} is not a GAL file: it must start with the number of areas.")
    size = _count(words[-1] if len(words) == 1 else "".join(words[1:2]), "areas", path)
    labels, counts, neighbours = _records(body.split(), size, path)
    ids = clean_ids(pd.Index(labels))
    return _matrix(counts, _positions(clean_ids(pd.Index(neighbours)), ids, path)), ids


def read_inla(path: FilePath) -> tuple[sp.csr_array, pd.Index]:
    """Return an INLA graph's links and its areas' numbers, in rising order."""
    size, *words = _uncommented(path).split() or [""]
    labels, counts, neighbours = _records(words, _count(size, "areas", path), path)
    listed = pd.Index(_whole_numbers(labels, path))
    first = min(listed.min(), 1)
    numbers = pd.RangeIndex(first, first + len(listed))
    _positions(listed, numbers, path)
    matrix = _matrix(counts, _positions(pd.Index(_whole_numbers(neighbours, path)), listed, path))
    order = listed.argsort()
    return matrix[order][:, order], numbers


def read_bugs(path: FilePath) -> tuple[sp.csr_array, pd.Index]:
    """Return the links in BUGS data and its areas' numbers."""
    vectors = _bugs_vectors(path)
    counts, neighbours = (_whole_numbers(vectors[name], path) for name in ("num", "adj"))
    require_areas(len(counts), str(path))
    weights = _numbers(vectors["weights"], path) if "weights" in vectors else None
    for name in sorted(vectors.keys() - {"num"}):
        if len(vectors[name]) != counts.sum():
            raise InputError(
                f"In {path}, num adds up to {counts.sum():,} but {name} has "
                f"{len(vectors[name]):,} values. Check that the file is complete."
            )
    numbers = pd.RangeIndex(1, len(counts) + 1)
    return _matrix(counts, _positions(pd.Index(neighbours), numbers, path), weights), numbers


def _text(path: FilePath) -> str:
    from spatialepi.io.text import read_utf8

    try:
        text = read_utf8(Path(path).expanduser())[0].decode()
    except (InputError, OSError) as error:
        raise InputError(f"Cannot read neighbours from {path}: {error}") from error
    return "\n".join(text.splitlines())


def _uncommented(path: FilePath) -> str:
    return re.sub(r"#.*", "", _text(path))


def _bugs_vectors(path: FilePath) -> dict[str, list[str]]:
    found = _BUGS_VECTOR.findall(_uncommented(path))
    vectors = {name: re.findall(r"[^\s,]+", values) for name, values in found}
    if not vectors.get("num") or "adj" not in vectors or len(found) > len(vectors):
        raise InputError(
            f"{path} must hold BUGS data with num and adj once each, such as "
            "list(num = c(1, 1), adj = c(2, 1))."
        )
    return vectors


def _records(words: list[str], size: int, path: FilePath) -> tuple[list[str], list[int], list[str]]:
    """Split words into `size` records: an area, a count, and that many neighbours."""
    require_areas(size, str(path))
    labels: list[str] = []
    counts, neighbours, at = [], [], 0
    while at + 1 < len(words):
        labels.append(words[at])
        counts.append(_count(words[at + 1], f"neighbours of {words[at]!r}", path))
        neighbours += words[at + 2 : at + 2 + counts[-1]]
        at += 2 + counts[-1]
    if at != len(words) or len(labels) != size or not size:
        raise InputError(
            f"{path} announces {size:,} areas, but its lists of neighbours do not add up to that. "
            "Check that it is complete, that each count is right and that no id has a space."
        )
    return labels, counts, neighbours


def _count(word: str, of: str, path: FilePath) -> int:
    if not re.fullmatch(r"[0-9]{1,9}|[1-9]e\+0[0-8]", word):  # R writes 100000 as 1e+05
        raise InputError(
            f"{path} has {word[:40]!r} where the number of {of} should be. Check its format, "
            "and the counts before that point."
        )
    return int(float(word))


def _numbers(words: list[str], path: FilePath) -> np.ndarray:
    text = pd.Series(words, dtype="str")
    numbers = to_floats(text.str.removesuffix("L"))  # R marks integers so
    if not np.isfinite(numbers).all():
        wrong = first_few(text[~np.isfinite(numbers)])
        raise InputError(f"{path} has {wrong} where numbers should be. Check its format.")
    return numbers


def _whole_numbers(words: list[str], path: FilePath) -> np.ndarray:
    numbers = _numbers(words, path)
    wrong = (numbers < 0) | (numbers % 1 != 0) | (numbers > 1e9)
    if wrong.any():
        raise InputError(
            f"{path} has {first_few(numbers[wrong])} where counts or numbers of areas should be. "
            "Correct them."
        )
    return numbers.astype(int)


def _positions(named: pd.Index, areas: pd.Index, path: FilePath) -> np.ndarray:
    if not areas.is_unique:
        repeated = first_few(areas[areas.duplicated()])
        raise InputError(f"{path} lists these areas twice: {repeated}. Give each one list.")
    positions = areas.get_indexer(named)
    if (positions < 0).any():
        raise InputError(
            f"{path} refers to {first_few(named[positions < 0].unique())}, but its areas are "
            f"{first_few(areas, 3)}. Correct those entries."
        )
    return positions


def _matrix(
    counts: Sequence[int] | np.ndarray, neighbours: np.ndarray, weights: np.ndarray | None = None
) -> sp.csr_array:
    links = pd.DataFrame({"area": np.repeat(np.arange(len(counts)), counts), "other": neighbours})
    once = ~links.duplicated().to_numpy()
    weights = np.ones(len(links)) if weights is None else weights
    return sp.csr_array((weights[once], links[once].to_numpy().T), shape=(len(counts),) * 2)


def write_gal(matrix: sp.csr_array, ids: pd.Index, path: FilePath) -> None:
    """Write each id and its count on one line, and its neighbours on the next."""
    if (spaced := ids.str.split().str.len() > 1).any():
        raise InputError(
            f"A GAL file cannot hold ids with spaces: {first_few(ids[spaced])}. Use codes as "
            "ids, or to_edges()."
        )
    _write([f"0 {len(ids)} areas id", *_neighbour_lists(matrix, list(ids), "\n")], path)


def write_inla(matrix: sp.csr_array, first: int, path: FilePath) -> None:
    """Write each area's number, count and neighbours on one line."""
    if first not in (0, 1):
        raise InputError(f"INLA numbers areas from first=0 or first=1, not {first!r}.")
    numbers = [str(int(first) + k) for k in range(matrix.shape[0])]
    _write([str(len(numbers)), *map(str.rstrip, _neighbour_lists(matrix, numbers, " "))], path)


def write_bugs(matrix: sp.csr_array, path: FilePath) -> None:
    """Write the arguments of ``car.normal`` as a data list."""
    vectors = {"num": np.diff(matrix.indptr), "adj": matrix.indices + 1}
    if (matrix.data != 1).any():
        vectors["weights"] = matrix.data
    listed = [f"{name} = c({_wrapped(values)})," for name, values in vectors.items()]
    _write(["list(", *listed, f"sumNumNeigh = {matrix.nnz})"], path)


def _wrapped(values: np.ndarray) -> str:
    words = [np.format_float_positional(value, trim="-") for value in values.astype(float)]
    return ",\n".join(", ".join(words[k : k + _PER_LINE]) for k in range(0, len(words), _PER_LINE))


def _neighbour_lists(matrix: sp.csr_array, names: list[str], separator: str) -> list[str]:
    if (matrix.data != 1).any():
        raise InputError(
            "GAL and INLA graph files cannot hold weights. Use to_edges() or to_bugs(), or drop "
            "the weights with Adjacency(graph.matrix > 0, graph.ids)."
        )
    listed, starts = [names[k] for k in matrix.indices.tolist()], matrix.indptr.tolist()
    return [
        f"{name} {stop - start}{separator}{' '.join(listed[start:stop])}"
        for name, start, stop in zip(names, starts[:-1], starts[1:], strict=True)
    ]


def _write(lines: Iterable[str], path: FilePath) -> None:
    with atomic_path(path) as temporary:
        temporary.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")
