"""Simulated inputs of any size, and where the public reference data lie."""

import os
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

SHARED = Path(__file__).parents[2] / "shared" / "data"
REFERENCE = Path(os.environ.get("SPATIALEPI_REFERENCE_DATA", SHARED))
CORNER = np.array([100_000.0, 100_000.0])


def frame(shapes):
    areas = gpd.GeoDataFrame(geometry=shapes, crs="EPSG:27700")
    return areas.set_axis(areas.index.astype(str).rename("id"))


def voronoi(n):
    side = 1000 * np.sqrt(n)
    seeds = shapely.multipoints(CORNER + side * np.random.default_rng(0).random((n, 2)))
    cells = shapely.get_parts(shapely.voronoi_polygons(seeds))
    return frame(shapely.clip_by_rect(cells, *CORNER, *CORNER + side))


def counts(areas, mean=10.0, periods=1, covariates=2):
    """Counts whose risk has broad and fine spatial patterns, noise, a season and a late drop."""
    rng, n = np.random.default_rng(1), len(areas)
    points = shapely.get_coordinates(areas.centroid)
    x, y = ((points - points.min(axis=0)) / np.ptp(points, axis=0).clip(1)).T
    spatial = 0.25 * np.sin(9 * x) * np.cos(7 * y) + 0.12 * np.sin(70 * x + 40 * y)
    area, t = np.divmod(np.arange(n * periods), periods)
    columns = {f"x{k}": rng.normal(size=len(t)) for k in range(covariates)}
    log_risk = (spatial + 0.15 * rng.normal(size=n))[area] + 0.1 * columns.get("x0", 0)
    if periods > 1:
        log_risk += 0.1 * np.sin(np.pi * t / 6) - 0.2 * (t >= periods // 2)
        log_risk += 0.1 * rng.normal(size=len(t))
    people = np.ceil(1000 * mean * np.exp(0.4 * rng.normal(size=n)))[area]
    cases = rng.poisson(people / 1000 * np.exp(log_risk))
    return pd.DataFrame(
        {"id": areas.index[area], "t": t, "cases": cases, "people": people} | columns
    )


def in_each_family(data, cases, exposure):
    """The same counts as the arguments of each family. A binary outcome is 'above average'."""
    y, size = data[cases], data[exposure]
    expected = size * y.sum() / size.sum()
    trials = np.ceil(size if size.sum() > 2 * y.sum() else 1000 * size).clip(lower=y)
    counted, plain = {"data": data, "population": exposure}, {"population": None}
    return {
        "poisson": counted,
        "negative_binomial": counted,
        "zero_inflated_poisson": counted,
        "binomial": plain | {"data": data.assign(trials=trials), "trials": "trials"},
        "bernoulli": plain | {"data": data.assign(**{cases: y > expected})},
        "gaussian": plain | {"data": data.assign(**{cases: np.log((y + 1) / (expected + 1))})},
    }
