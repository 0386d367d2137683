"""How to follow the checks' advice, which is in Python's terms, from the command line."""

import re
import shlex
from collections.abc import Iterator

from spatialepi.cli.console import with_flags
from spatialepi.cli.formulas import STATED_BY_FORMULA, given
from spatialepi.cli.options import Design
from spatialepi.results.checks.findings import Checks
from spatialepi.spec.description import ModelSpec

_TERM = re.compile(r"\b(?:ar1|bym2|iid|interaction|season)\(")


def advice_lines(checks: Checks, spec: ModelSpec, design: Design | None) -> Iterator[str]:
    """Give each problem, then the options that follow its advice. A saved fit has no `design`."""
    for problem in checks.problems:
        yield with_flags(f"Check: {problem.message} {problem.advice}")
    advice = " ".join(problem.advice for problem in checks.problems)
    if _TERM.search(advice):
        yield from _changing_terms(advice, spec, design)
    if "fit.residuals()" in advice:
        yield "For the residuals, --save FILE and then, in Python, se.load(FILE).residuals()."


def _changing_terms(advice: str, spec: ModelSpec, design: Design | None) -> Iterator[str]:
    if design is not None and not design.formula and not design.intervention:
        options = [f"--interaction {n}" for n in sorted(set(re.findall(r"type=(\d)", advice)))]
        for term, option in (("bym2", "--spatial bym2"), ("season", "--season fourier")):
            options += [option] * (f"{term}(" in advice)
        if options:
            yield f"Options for that advice: {', '.join(options)}."
    replaced = design and given(design, STATED_BY_FORMULA)
    stated = ["--formula", spec.statement.formula]
    if design is None or design.intervention:  # it brings priors that the formula does not show
        for name, prior in (spec.statement.priors or {}).items():
            stated += ["--prior", f"{name}={prior}"]
    instead = f" in place of {replaced}" if replaced else ""
    yield f"To change any term, edit this and run with it{instead}:"
    yield f"  {' '.join(map(_quoted, stated))}"


def _quoted(word: str) -> str:
    """Prefer double quotes, which every shell reads and which leave a formula's own legible."""
    plain = not re.search(r'["`$\\!]', word)
    return f'"{word}"' if plain and not word.startswith("--") else shlex.quote(word)
