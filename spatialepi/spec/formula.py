"""A formula, split into its outcome, ordinary terms, offsets and special terms.

Formulaic evaluates Python. So every name in a formula is first swapped for a placeholder, and
what is left may only be arithmetic and calls to the functions listed here.
"""

import ast
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import formulaic
from formulaic.errors import FormulaicError
from formulaic.parser.types import Factor

from spatialepi.errors import InputError
from spatialepi.spec import terms

MATHS = (
    "log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos", "floor", "minimum",
    "maximum", "clip", "where",
)  # fmt: skip
_TRANSFORMS = ("C", "I", "center", "scale", "standardize", "poly", "bs", "cr", "cc")
_CONTRASTS = ("Treatment", "Sum", "Helmert", "contr.treatment", "contr.sum", "contr.helmert")
_CALLABLE = {*MATHS, *(f"np.{name}" for name in MATHS), *_TRANSFORMS, *_CONTRASTS}
_RESERVED = {"True", "False", "None", "np.pi", "contr.treatment", "contr.sum", "contr.helmert"}
_HARMLESS = (
    ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.keyword,
    ast.operator, ast.unaryop, ast.cmpop, ast.Load,
)  # fmt: skip
_BARS = "For varying intercepts write iid(group), and for varying slopes iid(group, by=x)."
_PLACEHOLDER = re.compile(r"_v(\d+)_")


@dataclass(frozen=True)
class Call:
    """A special term as written, such as ``bym2(id, name="area")``. Bare names are text."""

    function: str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    text: str


@dataclass
class Formula:
    """The parts of a formula. `ordinary` and `offsets` hold placeholders for the `names`."""

    names: list[str]
    outcome: str = ""
    ordinary: list[Any] = field(default_factory=list)
    offsets: list[str] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    def restore(self, text: str) -> str:
        """Put the user's names back in place of the placeholders."""
        return _PLACEHOLDER.sub(lambda found: self.names[int(found[1])], text)

    def variables(self, text: str) -> dict[str, str]:
        """Return the placeholders in some text, each with its name."""
        return {found[0]: self.names[int(found[1])] for found in _PLACEHOLDER.finditer(text)}


def parse(text: str, columns: Iterable[Any]) -> Formula:
    """Split a formula. `columns` lets a name with spaces be written without backticks."""
    if not isinstance(text, str):
        raise InputError("The first argument is the formula, such as 'cases ~ bym2(id)'.")
    parts = Formula([])
    left, right = _sides(_hide_names(text, columns, parts.names), parts, text)
    if len(left) != 1 or not _PLACEHOLDER.fullmatch(str(left[0])):
        raise InputError(f"The left of {text!r} must be one column. Compute it in the table first.")
    parts.outcome = parts.restore(str(left[0]))
    for term in right:
        _sort_term(term, parts)
    return parts


def _hide_names(text: str, columns: Iterable[Any], names: list[str]) -> str:
    spaced = [c for c in map(str, columns) if re.fullmatch(r"[^\W\d][\w.]*(?: [\w.]+)+", c)]
    words = "|".join([*map(re.escape, sorted(spaced, key=len, reverse=True)), r"[^\W\d][\w.]*"])
    token = re.compile(
        r"""\bQ\(\s*(['"])(?P<quoted>.*?)\1\s*\)|`(?P<ticked>[^`]*)`|'[^']*'|"[^"]*"|%in%|"""
        rf"(?<![\w.])(?P<bare>{words})(?![\w.]|\s*\(|\s*=(?!=))"
    )

    def hide(found: re.Match[str]) -> str:
        name = found["quoted"] or found["ticked"] or found["bare"]
        if name is None or found["bare"] in _RESERVED:
            return found[0]
        if name not in names:
            names.append(name)
        return f"_v{names.index(name)}_"

    return token.sub(hide, text)


def _sides(hidden: str, parts: Formula, text: str) -> tuple[Any, Any]:
    try:
        parsed = formulaic.Formula(hidden)
    except (FormulaicError, SyntaxError, ValueError, RecursionError) as error:
        cause = parts.restore(str(error).splitlines()[0])
        advice = f" {_BARS}" if "|" in cause else ""
        raise InputError(f"Cannot read the formula {text!r}: {cause}{advice}") from None
    left, right = getattr(parsed, "lhs", None), getattr(parsed, "rhs", None)
    if not all(isinstance(side, formulaic.SimpleFormula) for side in (left, right)):
        raise InputError(f"The formula {text!r} must read 'outcome ~ terms', with no '|'. {_BARS}")
    return left, right


def _sort_term(term: Any, parts: Formula) -> None:
    for factor in term.factors:
        if factor.eval_method is Factor.EvalMethod.LITERAL:
            continue
        tree = _tree(factor.expr, parts)
        function = ast.unparse(tree.func) if isinstance(tree, ast.Call) else ""
        if isinstance(tree, ast.Call) and function in ("offset", *terms.NAMES):
            if len(term.factors) > 1:
                raise InputError(
                    f"{parts.restore(factor.expr)} cannot be part of an interaction. For a "
                    "slope that varies, write it with by=, as in bym2(id, by=x)."
                )
            _add_special(function, tree, parts)
            return
        _require_allowed(tree, parts)
    parts.ordinary.append(term)


def _tree(expression: str, parts: Formula) -> ast.expr:
    try:
        return ast.parse(expression, mode="eval").body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"Cannot read {parts.restore(expression)!r}: {error}") from None


def _add_special(function: str, call: ast.Call, parts: Formula) -> None:
    text = parts.restore(ast.unparse(call))
    if function != "offset":
        args = tuple(_literal(node, parts, text) for node in call.args)
        kwargs = {str(k.arg): _literal(k.value, parts, text) for k in call.keywords}
        parts.calls.append(Call(function, args, kwargs, text))
    elif len(call.args) != 1 or call.keywords:
        raise InputError(f"{text} takes one argument, as in offset(log(population)).")
    else:
        _require_allowed(call.args[0], parts)
        parts.offsets.append(ast.unparse(call.args[0]))


def _literal(node: ast.expr, parts: Formula, text: str) -> Any:
    if isinstance(node, ast.Name):
        return parts.restore(node.id)
    if isinstance(node, ast.List | ast.Tuple):
        return [_literal(item, parts, text) for item in node.elts]
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise InputError(
            f"In {text}, {parts.restore(ast.unparse(node))} must be a column, a number or text "
            "in quotes. Put dates in quotes, and compute anything else in the table first."
        ) from None


def _require_allowed(node: ast.AST, parts: Formula) -> None:
    inside = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.Name | ast.Attribute):
        name = ast.unparse(node)
        allowed, inside = name in _RESERVED or bool(_PLACEHOLDER.fullmatch(name)), []
    elif isinstance(node, ast.Call):
        allowed, inside = ast.unparse(node.func) in _CALLABLE, [*node.args, *node.keywords]
    else:
        allowed = isinstance(node, _HARMLESS) and not _may_explode(node)
    if not allowed:
        raise InputError(
            f"A formula may not hold {parts.restore(ast.unparse(node))!r}. It may use columns, "
            f"arithmetic, the terms offset, {', '.join(terms.NAMES)}, and the functions "
            f"{', '.join((*MATHS, *_TRANSFORMS))}. Compute anything else in the table first."
        )
    for child in inside:
        _require_allowed(child, parts)


def _may_explode(node: ast.AST) -> bool:
    """Spot Python's unbounded arithmetic: powers of constants, shifts, repeated text or lists."""
    if not isinstance(node, ast.BinOp):
        return False
    sequence = any(
        isinstance(side, ast.List | ast.Tuple) or isinstance(getattr(side, "value", 0), str | bytes)
        for side in (node.left, node.right)
    )
    constant_power = isinstance(node.op, ast.Pow) and not _PLACEHOLDER.search(ast.unparse(node))
    return sequence or constant_power or isinstance(node.op, ast.LShift)
