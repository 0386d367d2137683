"""Compare se.priors.BYM2 with the same model written with pm.ICAR, under the same sampler.

    ./dev bench pymc_priors new_york england england_covariates
    ./dev bench pymc_priors 2/0.3/0.5 10/0.15/0.8 --forms pm.ICAR default z

A case such as 2/0.3/0.5 is simulated on 2,000 areas: cases in a typical area, sigma and rho.

The figure of merit is the lowest bulk ESS, over coefficients, sigma and rho, per second of CPU
spent in warm-up and sampling. Compiling is shown apart. One run's ESS is a noisy estimate, so
each ESS and time is also averaged over the seeds.
"""

import argparse
import time

import arviz as az
import numpy as np
import nutpie
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

import spatialepi as se
from benchmarks.inputs import REFERENCE, voronoi

CASES = {
    "new_york": ("nyc_traffic_1921", "events_2001", "pop_2001", []),
    "england": ("england_covid_msoa", "total.cases", "population", []),
    "england_covariates": (
        "england_covid_msoa",
        "total.cases",
        "population",
        ["IMD", "perc.wb", "perc.ba", "age1", "pm25"],
    ),
}


def with_pm_icar(graph, line, sigma, rho):
    phi = pm.ICAR("phi", W=graph.matrix.toarray().astype(int))
    theta = pm.Normal("theta", shape=len(graph))
    mixed = pt.sqrt(rho / graph.scaling_factors[0]) * phi + pt.sqrt(1 - rho) * theta
    return line + pm.Deterministic("effect", sigma * mixed)


def by_default(graph, line, sigma, rho):
    return line + se.priors.BYM2("effect", graph, sigma, rho)


def around_the_line(graph, line, sigma, rho):
    return se.priors.BYM2("effect", graph, sigma, rho, mu=line)


def non_centred(graph, line, sigma, rho):
    return line + se.priors.BYM2("effect", graph, sigma, rho, centered=False)


FORMS = {"pm.ICAR": with_pm_icar, "default": by_default, "mu": around_the_line, "z": non_centred}


def simulate(case):
    mean, sigma, rho = map(float, case.split("/"))
    graph, rng = se.adjacency(voronoi(2_000)), np.random.default_rng(1)
    with pm.Model():
        effect = pm.draw(se.priors.BYM2("effect", graph, sigma, rho, centered=False), random_seed=1)
    expected = mean * np.exp(0.4 * rng.normal(size=len(graph)))
    return graph, rng.poisson(expected * np.exp(effect)), expected, np.ones((len(graph), 1))


def load(case):
    folder, cases, population, covariates = CASES[case]
    graph = se.adjacency(se.read_areas(REFERENCE / folder / "areas.gpkg", id="id"))
    data = se.read_table(REFERENCE / folder / "data.csv", id="id").set_index("id").loc[graph.ids]
    counts, people = data[cases].to_numpy(float), data[population].to_numpy(float).clip(10)
    columns = data[covariates].to_numpy(float)
    design = np.column_stack([np.ones(len(data)), (columns - columns.mean(0)) / columns.std(0)])
    return graph, counts, people * counts.sum() / people.sum(), design


def measure(form, graph, counts, expected, design, settings):
    began = time.process_time()
    with pm.Model() as model:
        line = design @ pm.Normal("beta", shape=design.shape[1])
        eta = form(graph, line, pm.HalfNormal("sigma"), pm.Beta("rho", 0.5, 0.5))
        pm.Poisson("y", expected * pt.exp(eta), observed=counts)
    compiled = nutpie.compile_pymc_model(model)
    ready = time.process_time()
    trace = nutpie.sample(compiled, progress_bar=False, save_warmup=False, **settings)
    seconds = time.process_time() - ready
    ess = az.ess(trace, var_names=["beta", "sigma", "rho"])
    lowest = {name: float(ess[name].min()) for name in ("beta", "sigma", "rho")}
    return {
        "compile s": ready - began,
        "sample s": seconds,
        "steps": float(trace.sample_stats.n_steps.mean()),
        "divergences": int(trace.sample_stats.diverging.sum()),
        **{f"ESS {name}": value for name, value in lowest.items()},
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", help=f"{', '.join(CASES)} or CASES/SIGMA/RHO")
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=list(FORMS)[:3])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    defaults = {"draws": 1000, "tune": 400, "chains": 4}
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    settings = {name: getattr(options, name) for name in defaults}
    for case in options.cases:
        problem = load(case) if case in CASES else simulate(case)
        runs = {
            seed: {
                form: measure(FORMS[form], *problem, settings | {"seed": seed})
                for form in options.forms
            }
            for seed in options.seeds
        }
        tables = {f"seed {seed}": pd.DataFrame(rows).T for seed, rows in runs.items()}
        for label, table in (tables | {"mean": sum(tables.values()) / len(tables)}).items():
            table["ESS/s"] = table.filter(like="ESS ").min(axis=1) / table["sample s"]
            table["ratio"] = table["ESS/s"] / table["ESS/s"].iloc[0]
            print(f"\n{case}, {label}\n{table.round(2).to_string()}", flush=True)


if __name__ == "__main__":
    main()
