"""A report's account of its data, model and computation, written from the fit itself."""

from spatialepi.analysis.protection import small_cells, uses_substitutes
from spatialepi.mapping.estimates import FDR
from spatialepi.reporting.figures import Figures
from spatialepi.reporting.sentences import listed, plural
from spatialepi.results.coefficients import covariate_names
from spatialepi.spec.description import ModelSpec

_ENGINES = {
    "sparse": "exact Markov chain Monte Carlo (the sparse engine)",
    "nuts": "exact Markov chain Monte Carlo (the no-U-turn sampler)",
}
_STANDARDS = {
    "us2000": "the US 2000",
    "esp2013": "the European 2013",
    "who": "the WHO world",
    "segi": "the Segi world",
}


def privacy_notice(spec: ModelSpec, protect: int | None) -> str:
    """Say what was hidden from the model, for the page and the console."""
    if spec.family.outcome == "real":
        return "The outcome is a measurement, so there were no small counts to protect."
    if protect is None:
        if spec.outcome.censored.any():
            return "The data were declared public, so counts are shown unless given as a range."
        return "The data were declared public, so small counts are shown and were not protected."
    small = f"1 to {protect - 1}"
    if spec.family.outcome == "binary":
        return (
            f"Small counts are protected, but none needed hiding: no total was from {small}. The "
            "model saw each person's outcome."
        )
    if not (cells := int(small_cells(spec, protect).sum())):
        return f"Small counts are protected, but none needed hiding: 0 cells were from {small}."
    if spec.family.link == "logit":
        small += ", with or without the outcome,"
    expected = (
        " Expected counts were estimated from those ranges, to hide the true total too, so raw "
        "ratios are approximate."
    )
    if larger := int((spec.outcome.censored & (spec.outcome.lower >= protect)).sum()):
        expected += f" To prevent subtraction, ranges also hide {plural(larger, 'larger count')}."
    return (
        f"Small counts are protected: {plural(cells, 'cell')} with a count from {small} entered "
        "the model only as a range, so no estimate can reveal the exact number."
        f"{expected * uses_substitutes(spec)}"
    )


def paragraphs(figures: Figures) -> dict[str, str]:
    """Return the methods by heading."""
    found = {"Data": _data(figures), "Model": _model(figures), "Neighbours": _graph(figures.spec)}
    found |= {"Estimates": _estimates(figures), "Computation": _computation(figures)}
    return {heading: text for heading, text in found.items() if text}


def coverage(figures: Figures) -> str:
    """Say which areas and periods there are."""
    parts = [plural(figures.area_count, figures.place)] * (figures.area_count > 1)
    if figures.spec.axis is not None:
        parts.append(
            " to ".join(dict.fromkeys(map(figures.period, figures.observed_steps[[0, -1]])))
        )
    return ", ".join(parts)


def _data(figures: Figures) -> str:
    spec, source = figures.spec, figures.options.source
    ranges, empty = int(spec.outcome.censored.sum()), int((~spec.outcome.observed).sum())
    covered = f" ({coverage(figures)})" * bool(coverage(figures))
    sentences = [f"The table has {plural(len(spec.data), 'row')}{covered}."]
    sentences += [f"Rows fitted as a range of counts: {ranges:,}."] * bool(ranges)
    sentences += [f"Rows with no outcome or no exposure, which were predicted: {empty:,}."] * bool(
        empty
    )
    return " ".join(sentences + [f"Source: {str(source).rstrip('.')}."] * bool(source))


def _model(figures: Figures) -> str:
    spec = figures.spec
    kinds = {"rate": "population", "relative_risk": "expected counts", "proportion": "trials"}
    against = ""
    if spec.exposure.column is not None:
        against = f", with the {kinds[spec.measure]} in “{spec.exposure.column}”"
    named = set(covariate_names(spec))
    covariates = [s.group for s in spec.coefficients.sources if s.group and named & set(s.names)]
    parts = [f"effects of {listed(list(map(figures.options.label, covariates)))}"] * bool(
        covariates
    )
    parts += [term.description for term in spec.terms]
    family, column = spec.family, spec.outcome.column
    terms = listed(parts) or "only an intercept"
    return (
        f"A Bayesian {family.title} model with the {family.link} link was fitted to “{column}”"
        f"{against}. It has {terms}."
    )


def _graph(spec: ModelSpec) -> str:
    if (graph := spec.graph) is None:
        return ""
    text = (
        f"The graph joins {plural(len(graph), 'area')} by {plural(graph.n_edges, 'link')}, in "
        f"{plural(graph.n_components, 'connected component')}."
    )
    if islands := len(graph.islands):
        text += f" Areas with no neighbour: {islands:,}."
    return text


def _estimates(figures: Figures) -> str:
    options = figures.options
    text = (
        "Levels are posterior means; ratios and changes are posterior medians. Intervals are 95% "
        "equal-tailed credible intervals."
    )
    if options.age is not None:
        known = isinstance(options.standard, str) and _STANDARDS.get(options.standard)
        text += f" Rates are directly standardised to {known or 'a supplied'} standard population."
    elif len(figures.cells.groups) < len(figures.spec.data) and figures.spec.keys:
        text += " Rows that share an area and period are pooled, in proportion to their exposure."
    if figures.area_count > 1:
        text += (
            " The lists of those clearly above and clearly below the overall level each have a "
            f"Bayesian false discovery rate of at most {FDR:.0%}."
        )
    return text


def _computation(figures: Figures) -> str:
    fit = figures.fit
    method = _ENGINES.get(fit.engine, "a Laplace approximation, which is not exact")
    chains = "" if fit.draws.independent else f" from {plural(fit.draws.chains, 'chain')}"
    versions = ", ".join(f"{name} {version}" for name, version in fit.versions.items())
    return (
        f"The posterior was computed by {method}: {fit.draws.count:,} draws{chains}, with seed "
        f"{fit.sampling.seed}. Software: {versions}."
    )
