"""Time queen and rook contiguity beside each of libpysal's modes.

    ./dev bench contiguity [CASE ...]

Times are CPU seconds, the least of a few runs; each peer is the fastest of its modes
that finds at least 99% of our links.
"""

import sys
import time
import warnings
from functools import partial

import numpy as np
import shapely
from libpysal.graph import Graph
from libpysal.weights import Queen, Rook

import spatialepi as se
from benchmarks.inputs import CORNER, REFERENCE, frame, voronoi


def squares(n, stagger=0.0):
    row, column = np.divmod(np.arange(n), round(np.sqrt(n)))
    x, y = CORNER[:, None] + 1000 * np.array([column + stagger * (row % 2), row])
    return frame(shapely.box(x, y, x + 1000, y + 1000))


def detailed(n):
    """About 400 vertices to an area, on winding borders."""
    straight = shapely.segmentize(squares(n).geometry.to_numpy(), 10)
    return frame(
        shapely.transform(straight, lambda p: p.round() + 20 * np.sin(p.round() / 40)[:, ::-1])
    )


def askew(n):
    """T-junctions on borders that follow neither axis, and so are not exactly in line."""
    return frame(squares(n, stagger=0.37).rotate(25, origin=tuple(CORNER)).to_numpy())


def gapped(n):
    return frame(voronoi(n).buffer(-0.01, join_style="mitre").to_numpy())


def reference(name):
    return se.read_areas(REFERENCE / name / "areas.gpkg", id="id")


def densified(name, steps):
    """A real map with a vertex every so many metres; each area draws its step from a range."""
    areas = reference(name)
    areas = areas.to_crs(areas.estimate_utm_crs())
    step = np.random.default_rng(0).uniform(*steps, len(areas))
    return areas.set_geometry(areas.segmentize(step))


CASES = {
    "voronoi-7k": partial(voronoi, 7_000),
    "voronoi-50k": partial(voronoi, 50_000),
    "voronoi-200k": partial(voronoi, 200_000),
    "squares-200k": partial(squares, 200_000),
    "detailed-7k": partial(detailed, 7_000),
    "t-junctions-7k": partial(squares, 7_000, stagger=0.5),
    "askew-7k": partial(askew, 7_000),
    "gaps-7k": partial(gapped, 7_000),
}
if REFERENCE.is_dir():
    CASES["england"] = partial(reference, "england_covid_msoa")
    CASES["spain"] = partial(reference, "spain_municipalities")
    CASES["england-dense"] = partial(densified, "england_covid_msoa", (50, 50))
    CASES["spain-dense"] = partial(densified, "spain_municipalities", (120, 120))
    CASES["england-unlike"] = partial(densified, "england_covid_msoa", (40, 60))


def contiguity_modes(areas, kind):
    rook = kind == "rook"
    return {
        "vertices": partial(Graph.build_contiguity, areas, rook=rook),
        "strict": partial(Graph.build_contiguity, areas, rook=rook, strict=True),
        "W": partial((Rook if rook else Queen).from_dataframe, areas, use_index=True),
    }


def fuzzy_modes(areas, kind):
    """libpysal's test for intersection, which has no rook form."""
    if kind == "rook":
        return {}
    modes = {"plain": partial(Graph.build_fuzzy_contiguity, areas)}
    if len(areas) < 10_000 and areas.crs.is_projected:
        modes["buffered"] = partial(Graph.build_fuzzy_contiguity, areas, buffer=0.5)
    return modes


def timed(build):
    """Return the least time, and the graph; repeat while that is cheap."""
    times = []
    while len(times) < 3 and sum(times) < 1.5:
        start = time.process_time()
        graph = build()
        times.append(time.process_time() - start)
    return min(times), graph


def fastest(modes, n_edges, ours):
    """Describe the fastest mode that finds the links."""
    runs = {name: timed(build) for name, build in modes.items()}
    right = [
        (seconds, name)
        for name, (seconds, graph) in runs.items()
        if graph.sparse.count_nonzero() / 2 >= 0.99 * n_edges
    ]
    if not right:
        return "misses links" if modes else "none"
    seconds, name = min(right)
    return f"{seconds:.3f} ({name}), {seconds / ours:.1f} times ours"


def compare(areas, kind):
    ours, graph = timed(partial(se.adjacency, areas, kind))
    peers = [fastest(m(areas, kind), graph.n_edges, ours) for m in (contiguity_modes, fuzzy_modes)]
    return " | ".join([f"{graph.n_edges:,}", f"{ours:.3f}", *peers])


def main(names):
    warnings.filterwarnings("ignore", module="libpysal")
    print("| Case | Kind | Links | Ours | libpysal contiguity | libpysal fuzzy |")
    print("|---" * 6 + "|")
    for name in names or CASES:
        areas = CASES[name]()
        for kind in ("queen", "rook"):
            print(f"| {name} | {kind} | {compare(areas, kind)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
