"""The page that lists an atlas's outcomes and links to their reports."""

import datetime
from collections import Counter

from jinja2 import ChoiceLoader, PackageLoader

from spatialepi.atlas.plans import Plan
from spatialepi.atlas.summaries import shared_scale
from spatialepi.reporting import methods
from spatialepi.reporting.page import TEMPLATES
from spatialepi.reporting.sentences import capital, listed, plural, readable

assert TEMPLATES.loader is not None
_TEMPLATES = TEMPLATES.overlay(
    loader=ChoiceLoader([PackageLoader("spatialepi.atlas", "assets"), TEMPLATES.loader])
)


def index_page(plan: Plan, has_estimates: bool) -> bytes:
    """Return the page as things stand."""
    today, columns = datetime.date.today(), list(map(readable, plan.keys.columns))
    summaries = [entry.summary for entry in plan.entries if entry.summary]
    periods = {summary.period for summary in summaries}
    known = plan.example.statement.known_ids
    page = _TEMPLATES.get_template("index.html").render(
        title=plan.recipe.options.title or f"Results by {listed(columns)}",
        size=plural(len(plan.entries), "outcome"),
        areas="" if known is None else plural(len(known), "area"),
        date=f"{today.day} {today:%B %Y}",
        columns=list(map(capital, columns)),
        entries=plan.entries,
        count=Counter(entry.status for entry in plan.entries),
        doubted=sum(bool(s.failed_checks) and not s.verdict for s in summaries),
        approximate=any(summary.approximate for summary in summaries),
        scale=shared_scale(summaries),
        plural=plural,
        period=periods.pop() if len(periods) == 1 else "",
        compared=any(summary.ends for summary in summaries),
        privacy=privacy_notice(plan),
        has_estimates=has_estimates,
        source=plan.recipe.options.source,
    )
    return page.encode(errors="replace")


def privacy_notice(plan: Plan) -> str:
    """Say what was hidden from the models, for the page and the console."""
    protect, spec = plan.recipe.options.protect, plan.example
    if protect is None or spec.family.outcome == "real":
        return methods.privacy_notice(spec, protect)
    return (
        f"Small counts are protected: each count from 1 to {protect - 1} entered its model only "
        "as a range, so no estimate can reveal the exact number."
    )
