"""Time every family against Poisson, with BYM2 and one row for each area of a real map.

    ./dev bench families [CASE ...]

A time is the median over three seeds. A star marks a family with a fit that did not converge.
"""

import statistics
import sys

from benchmarks import inputs
from benchmarks.targets import CASES
from benchmarks.timing import analyse, header, row, seconds


def measure(name):
    formula, data, graph, exposure = CASES[name][0]()
    for family, options in inputs.in_each_family(
        data, formula.split()[0], *exposure.values()
    ).items():
        times, converged = [], True
        for seed in (1, 2, 3):
            took, fit = seconds(analyse, formula, graph=graph, family=family, seed=seed, **options)
            times.append(took)
            converged &= fit.converged
        yield family, (statistics.median(times), "" if converged else "*")


def main(names):
    others = list(dict(measure("scotland")))[1:]  # this also loads the compiled code
    header("Case", "`poisson`, s", *(f"`{family}`" for family in others))
    for name in names or ("scotland", "new-york", "england", "spain", "ohio-type-1"):
        (unit, star), *rest = dict(measure(name)).values()
        row(name, f"{unit:.2g}{star}", *(f"{took / unit:.1f}{star}" for took, star in rest))


if __name__ == "__main__":
    main(sys.argv[1:])
