"""The layout of a sparse Cholesky factor, found once for a fixed pattern.

The factor of H is stored with one extra row for each linear constraint C x = 0. Those rows
come last and end up holding G' = C L^-T, which is as sparse as the constraints allow.
"""

from typing import Any, NamedTuple

import numpy as np
import pymetis
import scipy.sparse as sp

from spatialepi.gmrf.native import kernel

# A column joins its predecessor's supernode while padding stays under this share of the entries.
_PADDING = 0.08
# It also joins if that spares more scattered writes than padding costs: each entry, and by height.
_ENTRY_COST, _HEIGHT_COST = 15.0, 0.03
_WIDEST = 96


class Layout(NamedTuple):
    """Supernodes: runs of columns with the same rows, each stored as a column-major panel."""

    size: int  # unknowns, without the constraint rows
    place: np.ndarray  # where each unknown, then each constraint, stands in the factor
    first: np.ndarray  # first column of each supernode
    row_start: np.ndarray
    rows: np.ndarray  # each supernode's own columns, then the rows below them
    owner: np.ndarray  # supernode of each column
    column_start: np.ndarray  # where each column of each panel starts among the values
    link_start: np.ndarray  # by entry of `rows`: start in `links` for that row and the later ones
    links: np.ndarray  # those rows' offsets within the column that the entry names
    targets: np.ndarray  # where the small supernodes' updates go: lower triangles, row by row
    tallest: int


class Analysis:
    """An ordering of a pattern with the size of its factor, known before any is allocated."""

    def __init__(self, pattern: sp.sparray, constraints: sp.sparray, dense: int = 0) -> None:
        """Order a symmetric pattern whose last `dense` unknowns stay last."""
        self.size = pattern.shape[0]
        extra = constraints.shape[0]
        whole = sp.block_array(
            [[pattern, constraints.T], [constraints, sp.csr_array((extra, extra))]], format="csr"
        )
        free = self.size - dense
        order = np.concatenate(
            [_fill_reducing_order(whole[:free, :free]), np.arange(free, self.size + extra)]
        )
        graph = _indices(whole)
        parent = _elimination_tree(*graph, order, np.argsort(order))
        order[:free] = order[_postorder(parent, free)]
        self.place = np.argsort(order)
        self._graph = (*graph, order, self.place)
        self._parent = _elimination_tree(*self._graph)
        counts = _column_counts(*self._graph, self._parent)
        self._first = _supernode_starts(self._parent, counts, self.size)
        self._below = below = counts[self._first[1:] - 1] - 1
        self._small = np.flatnonzero(is_small.py_func(np.diff(self._first), below))
        self.entries = int(counts.sum())
        #: The length of `Layout.targets`.
        self.targets = int((below * (below + 1) // 2)[self._small].sum())

    def layout(self) -> Layout:
        """List each supernode's rows, and where its updates go."""
        first, widths = self._first, np.diff(self._first)
        heights = widths + self._below
        row_start = np.concatenate([[0], np.cumsum(heights)])
        owner = np.repeat(np.arange(len(widths)), widths)
        rows = _supernode_rows(*self._graph, self._parent, first, owner, row_start)
        column_start = np.concatenate([[0], np.cumsum(heights[owner])])
        starts, links = _links(first, row_start, rows, owner)
        tallest = int(heights.max(initial=1))
        index = np.result_type(np.uint32, np.min_scalar_type(column_start[-1]))
        targets = np.empty(self.targets, index)
        layout = Layout(
            self.size, self.place, first, row_start, rows, owner, column_start, starts, links,
            targets, tallest,
        )  # fmt: skip
        _list_targets(layout, self._small)
        return layout


@kernel
def is_small(width: Any, below: Any) -> Any:
    """Tell whether a supernode updates later ones through `Layout.targets`, and not BLAS."""
    return width * below * below <= 3000


def positions(layout: Layout, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Find the entries (i, j), in the factor's numbering, among its values."""
    width = len(layout.place)
    keys = np.repeat(np.arange(len(layout.first) - 1), np.diff(layout.row_start)) * width
    column = np.minimum(i, j)
    supernode = layout.owner[column]
    found = np.searchsorted(keys + layout.rows, supernode * width + np.maximum(i, j))
    return layout.column_start[column] + found - layout.row_start[supernode]


def metis_graph(pattern: sp.sparray) -> pymetis.CSRAdjacency | None:
    """Return the links of a symmetric pattern as METIS takes them, if it has any."""
    upper = sp.triu(pattern, k=1, format="csr")
    upper.data[:] = 1
    return pymetis.CSRAdjacency(*_indices(upper + upper.T)) if upper.nnz else None


def _indices(matrix: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)


def _fill_reducing_order(pattern: sp.csr_array) -> np.ndarray:
    """Nested dissection, with nodes that touch much of the graph (periods, say) put last."""
    degree = np.diff(pattern.indptr)
    hub = degree > max(40, 5 * np.sqrt(len(degree)))
    rest = np.flatnonzero(~hub)
    graph = metis_graph(pattern[rest][:, rest] if hub.any() else pattern)
    if graph is not None:
        rest = rest[np.asarray(pymetis.nested_dissection(graph)[0])]
    return np.concatenate([rest, np.flatnonzero(hub)])


@kernel
def _elimination_tree(
    start: np.ndarray, neighbours: np.ndarray, order: np.ndarray, place: np.ndarray
) -> np.ndarray:
    n = len(order)
    parent = np.empty(n, np.int64)
    ancestor = np.empty(n, np.int64)
    for row in range(n):
        parent[row] = ancestor[row] = n
        for entry in range(start[order[row]], start[order[row] + 1]):
            node = place[neighbours[entry]]
            while node < row:
                above = ancestor[node]
                ancestor[node] = row
                if above == n:
                    parent[node] = row
                node = above
    return parent


@kernel
def _postorder(parent: np.ndarray, free: int) -> np.ndarray:
    """Order the first `free` columns so that each subtree is one run."""
    below = np.empty(free + 1, np.int64)
    end = np.empty(free + 1, np.int64)
    for node in range(free + 1):
        below[node] = 1
    for node in range(free):
        below[min(parent[node], free)] += below[node]
    order = np.empty(free, np.int64)
    end[free] = free
    for node in range(free - 1, -1, -1):
        above = min(parent[node], free)
        end[node] = end[above] - 1
        order[end[node]] = node
        end[above] -= below[node]
    return order


@kernel
def _column_counts(
    start: np.ndarray, neighbours: np.ndarray, order: np.ndarray, place: np.ndarray,
    parent: np.ndarray,
) -> np.ndarray:  # fmt: skip
    counts = np.empty(len(order), np.int64)
    seen = np.empty(len(order), np.int64)
    for row in range(len(order)):
        counts[row], seen[row] = 1, row
        for entry in range(start[order[row]], start[order[row] + 1]):
            node = place[neighbours[entry]]
            while node < row and seen[node] != row:
                seen[node] = row
                counts[node] += 1
                node = parent[node]
    return counts


@kernel
def _supernode_starts(parent: np.ndarray, counts: np.ndarray, size: int) -> np.ndarray:
    first = np.empty(len(parent) + 1, np.int64)
    found = entries = 0
    for column in range(len(parent)):
        joins = column > 0 and column != size and parent[column - 1] == column
        if joins:
            width = column - first[found - 1] + 1
            padded = width * counts[column] + width * (width - 1) // 2
            added = (width - 1) * (counts[column] - counts[column - 1] + 1)
            cost = added * (_ENTRY_COST + _HEIGHT_COST * counts[column])
            slight = padded - entries - counts[column] <= _PADDING * padded
            joins = width <= _WIDEST and (slight or cost < counts[column - 1] ** 2 / 2)
        if not joins:
            first[found] = column
            found += 1
            entries = 0
        entries += counts[column]
    first[found] = len(parent)
    return first[: found + 1]


@kernel
def _supernode_rows(
    start: np.ndarray, neighbours: np.ndarray, order: np.ndarray, place: np.ndarray,
    parent: np.ndarray, first: np.ndarray, owner: np.ndarray, row_start: np.ndarray,
) -> np.ndarray:  # fmt: skip
    rows = np.empty(row_start[-1], np.uint32)
    filled = np.empty(len(first), np.int64)
    for supernode in range(len(first)):
        filled[supernode] = row_start[supernode]
    for row in range(len(order)):
        rows[filled[owner[row]]] = row
        filled[owner[row]] += 1
        for entry in range(start[order[row]], start[order[row] + 1]):
            node = place[neighbours[entry]]
            while node < row and rows[filled[owner[node]] - 1] != row:
                rows[filled[owner[node]]] = row
                filled[owner[node]] += 1
                node = parent[first[owner[node] + 1] - 1]
    return rows


@kernel
def _links(
    first: np.ndarray, row_start: np.ndarray, rows: np.ndarray, owner: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Map each supernode's lower rows into the later supernodes that it updates."""
    # A supernode's own rows have no links. Left unset, they would spoil the keys of cached code.
    link_start = np.zeros(len(rows), np.int64)
    total = 0
    for source in range(len(first) - 1):
        below, end = row_start[source] + first[source + 1] - first[source], row_start[source + 1]
        for entry in range(below, end):
            if entry > below and owner[rows[entry]] == owner[rows[entry - 1]]:
                link_start[entry] = link_start[entry - 1] + 1
            else:
                link_start[entry] = total
                total += end - entry
    links = np.empty(total, np.uint32)
    for source in range(len(first) - 1):
        below, end = row_start[source] + first[source + 1] - first[source], row_start[source + 1]
        for entry in range(below, end):
            target = owner[rows[entry]]
            if entry == below or target != owner[rows[entry - 1]]:
                offset = 0
                for later in range(entry, end):
                    while rows[row_start[target] + offset] != rows[later]:
                        offset += 1
                    links[link_start[entry] + later - entry] = offset
    return link_start, links


@kernel
def _list_targets(layout: Layout, small: np.ndarray) -> None:
    """Spell the links out, since in short loops following them costs more than the arithmetic."""
    found = 0
    for source in small:
        below = layout.row_start[source] + layout.first[source + 1] - layout.first[source]
        for i in range(below, layout.row_start[source + 1]):
            for j in range(below, i + 1):
                offset = layout.links[layout.link_start[j] + i - j]
                layout.targets[found] = layout.column_start[layout.rows[j]] + offset
                found += 1
