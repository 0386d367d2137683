"""What `se.check` returns, and how it prints."""

import math
import textwrap
from dataclasses import asdict, dataclass
from html import escape

import pandas as pd


@dataclass(frozen=True)
class Finding:
    """The result of one check. Its text is plain, and gives no row's outcome."""

    #: A fixed key, such as "dispersion".
    name: str
    title: str
    passed: bool
    #: What was found, in whole sentences.
    message: str
    #: What to try; empty if the check passed.
    advice: str = ""
    #: The statistic in the data, its mean in data simulated from the model, and the probability
    #: that the model gives a larger one. NaN where the check has none.
    value: float = math.nan
    expected: float = math.nan
    p: float = math.nan


@dataclass(frozen=True, repr=False)
class Checks:
    """Every check that applies to a fit. ``checks["dispersion"]`` picks one."""

    findings: tuple[Finding, ...]

    @property
    def problems(self) -> tuple[Finding, ...]:
        """The checks that failed."""
        return tuple(finding for finding in self.findings if not finding.passed)

    @property
    def passed(self) -> bool:
        """Whether none failed."""
        return not self.problems

    @property
    def table(self) -> pd.DataFrame:
        """The findings by name: `title, passed, message, advice, value, expected, p`."""
        return pd.DataFrame(map(asdict, self.findings)).set_index("name")

    @property
    def headline(self) -> str:
        """The outcome in one sentence."""
        if self.passed:
            return f"All {len(self.findings)} checks passed."
        return f"{len(self.problems)} of {len(self.findings)} checks found a problem."

    def __getitem__(self, name: str) -> Finding:
        return {finding.name: finding for finding in self.findings}[name]

    def __contains__(self, name: object) -> bool:
        return any(finding.name == name for finding in self.findings)

    def __repr__(self) -> str:
        lines = [self.headline]
        for finding in self._problems_first():
            mark = "ok" if finding.passed else "PROBLEM"
            lines += _wrapped(f"{finding.title}. {finding.message}", mark)
            lines += _wrapped(finding.advice, "  try")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{'ok' if f.passed else '<b>Problem</b>'}</td><td>{escape(f.title)}</td>"
            f'<td style="text-align:left">{escape(f.message)} <i>{escape(f.advice)}</i></td></tr>'
            for f in self._problems_first()
        )
        return f"<p>{self.headline}</p><table>{rows}</table>"

    def _problems_first(self) -> list[Finding]:
        return sorted(self.findings, key=lambda finding: finding.passed)


def _wrapped(text: str, mark: str) -> list[str]:
    return textwrap.wrap(text, 96, initial_indent=f"{mark:<9}", subsequent_indent=" " * 9)
