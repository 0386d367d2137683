"""The pieces of text that the parts of a report hand to the page, and their grammar."""

import re
from typing import NamedTuple


class Point(NamedTuple):
    """A main point: a claim that stands alone, then the figures behind it. Both are plain text."""

    claim: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.claim} {self.detail}".strip()


class KeyFigure(NamedTuple):
    """A number set in large type."""

    label: str
    value: str
    detail: str


def readable(name: object) -> str:
    """Turn a column's name into words."""
    return re.sub(r"_+|(?<=[A-Za-z])\.(?=[A-Za-z])", " ", str(name)).strip()


def capital(text: str) -> str:
    """Begin a sentence, leaving the other letters alone."""
    return text[:1].upper() + text[1:]


def plural(count: int, noun: str) -> str:
    """Write "1 area" or "2,300 areas"."""
    return f"{count:,} {noun}{'s' * bool(count != 1)}"


def listed(items: list[str]) -> str:
    """Write "a, b and c", or "a; b; and c" where the items would run into each other."""
    tangled = any(" and " in item or "," in item for item in items)
    between, last = ("; ", "; and ") if tangled else (", ", " and ")
    return last.join(filter(None, [between.join(items[:-1]), *items[-1:]]))
