"""The neighbour graph of a set of areas."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.errors import InputError
from spatialepi.geometry import description, edges, links, pysal
from spatialepi.gmrf.components import component_labels
from spatialepi.io import neighbour_files
from spatialepi.io.edge_files import read_edges
from spatialepi.io.export import write_csv
from spatialepi.io.ids import match_ids
from spatialepi.io.neighbour_files import FilePath


class Adjacency:
    """Which areas neighbour which: a symmetric graph, with optional weights, that never changes.

    Make one with `adjacency` or a ``from_*`` method. Methods that edit return a new graph.

    Parameters
    ----------
    matrix : sparse or dense matrix
        Symmetric non-negative weights; zero means no link. A ``DataFrame`` with ids as its
        labels is matched by them.
    ids : list of ids, or the areas
        One for each row, in order. Given the areas, the graph can measure distances.
    symmetrise : bool
        Link both ways, with the larger weight, instead of refusing an asymmetric matrix.
    """

    def __init__(self, matrix: Any, ids: Any, *, symmetrise: bool = False) -> None:
        self._ids, self._shapes = links.checked_ids(ids)
        if links.has_labels(matrix):
            matrix = links.reordered(*links.labelled_matrix(matrix), self._ids, "the matrix")
        self._matrix = links.checked_matrix(matrix, self._ids, symmetrise)

    @classmethod
    def from_edges(cls, pairs: Any, ids: Any = None) -> Adjacency:
        """Make a graph from pairs of ids, a two-column table, or a file of one.

        A link may be listed once or both ways; a third item, or a column called ``weight``, is its
        weight. `ids` gives the order and the islands; by default it is the linked ids, sorted.
        """
        known = None if ids is None else links.checked_ids(ids)[0]
        if isinstance(pairs, str | os.PathLike):
            if known is None:
                raise InputError(f"{pairs} cannot list islands: give ids=, all the areas' ids.")
            pairs = read_edges(pairs, known)
        table = edges.edge_table(pairs, known)
        if known is None:
            ids = known = links.checked_ids(edges.linked_ids(table))[0]
        return cls(edges.edge_matrix(table, known, complete=True), ids)

    @classmethod
    def from_scipy(cls, matrix: Any, ids: Any = None, *, symmetrise: bool = False) -> Adjacency:
        """Make a graph from a sparse or dense matrix; `ids` are by default "0", "1" and so on."""
        if ids is None:
            labelled = links.has_labels(matrix)
            ids = matrix.columns if labelled else range(links.sparse_copy(matrix).shape[0])
        return cls(matrix, ids, symmetrise=symmetrise)

    @classmethod
    def from_libpysal(cls, weights: Any, *, symmetrise: bool = False) -> Adjacency:
        """Make a graph from a libpysal ``Graph`` or ``W``, with its ids."""
        return cls(*pysal.unpack(weights), symmetrise=symmetrise)

    @classmethod
    def from_gal(cls, path: FilePath, ids: Any = None, *, symmetrise: bool = False) -> Adjacency:
        """Read a GAL file. Its ids are matched by value to `ids`, which sets the order."""
        matrix, labels = neighbour_files.read_gal(path)
        if ids is None:
            return cls(matrix, labels, symmetrise=symmetrise)
        matrix = links.reordered(matrix, labels, links.checked_ids(ids)[0], str(path))
        return cls(matrix, ids, symmetrise=symmetrise)

    @classmethod
    def from_inla(cls, path: FilePath, ids: Any = None, *, symmetrise: bool = False) -> Adjacency:
        """Read an INLA graph file, numbered from 0 or 1; `ids` names the areas in that order."""
        matrix, numbers = neighbour_files.read_inla(path)
        return cls(matrix, numbers if ids is None else ids, symmetrise=symmetrise)

    @classmethod
    def from_bugs(cls, path: FilePath, ids: Any = None, *, symmetrise: bool = False) -> Adjacency:
        """Read BUGS ``num``, ``adj`` and any ``weights``; `ids` names the areas in their order."""
        matrix, numbers = neighbour_files.read_bugs(path)
        return cls(matrix, numbers if ids is None else ids, symmetrise=symmetrise)

    def to_edges(self, path: FilePath | None = None) -> pd.DataFrame:
        """Return each link once, as ``id1``, ``id2`` and any ``weight``; save as CSV to `path`."""
        upper = sp.triu(self._matrix, format="coo")
        table = pd.DataFrame({"id1": self._ids[upper.row], "id2": self._ids[upper.col]})
        table = table.assign(weight=upper.data) if self.is_weighted else table
        if path is not None:
            write_csv(table, path)
        return table

    def to_scipy(self) -> sp.csr_array:
        """Return `matrix`."""
        return self.matrix

    def to_libpysal(self) -> Any:
        """Return a libpysal ``Graph`` with the same ids."""
        return pysal.pack(self._matrix, self._ids)

    def to_gal(self, path: FilePath) -> None:
        """Write a GAL file, as GeoDa, spdep and libpysal read."""
        neighbour_files.write_gal(self._matrix, self._ids, path)

    def to_inla(self, path: FilePath, *, first: int = 1) -> None:
        """Write an INLA graph file, with the areas numbered from `first` in the order of `ids`."""
        neighbour_files.write_inla(self._matrix, first, path)

    def to_bugs(self, path: FilePath) -> None:
        """Write BUGS data, with the areas numbered from 1 in the order of `ids`."""
        neighbour_files.write_bugs(self._matrix, path)

    @property
    def ids(self) -> pd.Index:
        """The areas' ids, as text."""
        return self._ids.view()

    @property
    def matrix(self) -> sp.csr_array:
        """A copy of the symmetric sparse weights, in the order of `ids`."""
        return self._matrix.copy()

    @property
    def n_edges(self) -> int:
        """The number of links, each counted once."""
        return int(self._matrix.nnz) // 2

    @property
    def is_weighted(self) -> bool:
        """Whether any link has a weight other than 1."""
        return bool((self._matrix.data != 1).any())

    @property
    def n_neighbours(self) -> pd.Series:
        """Each area's number of neighbours."""
        return pd.Series(np.diff(self._matrix.indptr), self.ids, name="n_neighbours")

    @property
    def components(self) -> pd.Series:
        """Each area's connected component, numbered from 0 for the largest."""
        return pd.Series(self._labels, self.ids, name="component", copy=True)

    @property
    def component_sizes(self) -> np.ndarray:
        """The number of areas in each component, largest first."""
        return np.bincount(self._labels)

    @property
    def n_components(self) -> int:
        """The number of connected components; an island is one."""
        return len(self.component_sizes)

    @property
    def islands(self) -> list[str]:
        """The ids of areas with no neighbour."""
        return self._ids[np.diff(self._matrix.indptr) == 0].tolist()

    @property
    def scaling_factors(self) -> np.ndarray:
        """The exact BYM2 factor of each component, largest first; 1 for an island.

        It is the geometric mean of the diagonal of the generalised inverse of ``D - W``.
        """
        return self._scaling_factors.copy()

    def neighbours(self, id: Any) -> list[str]:
        """Return the ids of one area's neighbours."""
        position = match_ids(pd.Series([id]), self._ids, column="id")
        return self._ids[self._matrix[position].indices].tolist()

    def island_distances(self) -> pd.DataFrame:
        """Return, by island, the ``nearest`` area and the ``km`` between their outlines."""
        from spatialepi.geometry.gaps import island_gaps

        return island_gaps(self._boundaries(), self._labels)

    def link_islands(self) -> Adjacency:
        """Return the graph with each island linked to its nearest area."""
        return self.add_links(self.island_distances()["nearest"].items())

    def link_components(self) -> Adjacency:
        """Return a connected graph, made by linking components across their shortest gaps."""
        from spatialepi.geometry.gaps import spanning_links

        if self.n_components == 1:
            return self
        return self.add_links(spanning_links(self._boundaries(), self._labels))

    def add_links(self, pairs: Any) -> Adjacency:
        """Return the graph with links added, or reweighted, given as in `from_edges`."""
        added = edges.edge_matrix(edges.edge_table(pairs, self._ids), self._ids)
        return self._with(self._matrix - self._matrix * (added > 0) + added)

    def remove_links(self, pairs: Any) -> Adjacency:
        """Return the graph without these links, which must exist."""
        removed = edges.edge_matrix(
            edges.edge_table(pairs, self._ids).assign(weight=1.0), self._ids
        )
        if (absent := sp.triu(removed > self._matrix.astype(bool))).nnz:
            pairs = links.name_pairs(absent.nonzero(), self._ids)
            raise InputError(f"There are no links {pairs} to remove. Check the ids.")
        return self._with(self._matrix - self._matrix * removed)

    def subset(self, ids: Any) -> Adjacency:
        """Return the graph of these areas, in this order."""
        wanted, shapes = links.checked_ids(ids)
        keep = match_ids(wanted, self._ids, column="ids")
        if shapes is not None:
            return Adjacency(self._matrix[keep][:, keep], shapes)
        return self._with(self._matrix[keep][:, keep], keep)

    def __len__(self) -> int:
        return len(self._ids)

    def __eq__(self, other: object) -> bool:
        """Graphs are equal if they have the same ids, in the same order, and the same weights."""
        if not isinstance(other, Adjacency):
            return NotImplemented
        return self._ids.equals(other._ids) and not (self._matrix != other._matrix).nnz

    def __hash__(self) -> int:
        return hash((len(self), self.n_edges))

    def __repr__(self) -> str:
        return description.as_text(*self._describe())

    def _repr_html_(self) -> str:
        return description.as_html(*self._describe())

    def _describe(self) -> tuple[str, dict[str, str]]:
        islands = self.islands
        measurable = self._shapes is not None and 0 < len(islands) <= description.MOST_MEASURED
        gaps = self.island_distances() if measurable else None
        return description.describe(self._matrix, self.component_sizes, islands, gaps)

    @cached_property
    def _labels(self) -> np.ndarray:
        return component_labels(self._matrix)

    @cached_property
    def _scaling_factors(self) -> np.ndarray:
        from spatialepi.gmrf.scaling import scaling_factors

        return scaling_factors(self._matrix)

    def _with(self, matrix: sp.csr_array, rows: np.ndarray | slice = slice(None)) -> Adjacency:
        return Adjacency(
            matrix, self._ids[rows] if self._shapes is None else self._shapes.iloc[rows]
        )

    def _boundaries(self) -> Any:
        if self._shapes is None:
            raise InputError(
                "Distances need boundaries, and this graph was made without them. Attach them "
                "with graph.subset(areas)."
            )
        return self._shapes
