"""What the source of a pytest file says: its tests, and its assertions that can fail."""

import ast
import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from runner.openspec.reports import pytest_case

_ASSERTING = re.compile(
    r"(?i)_?(?:assert|verify|check_|expect_)\w*|raises|warns|(?:not_)?to_(?:be|have|contain|match)\w*"
)
# Without `assert_` before them, a mock makes these up, and what they give is true.
_MOCKED = re.compile(r"called_(?:once|with|once_with)|not_called|any_call|has_calls")
_CATCH_ALL = {"AssertionError", "Exception", "BaseException"}


@dataclass
class PythonTests:
    tests: list[tuple[str, str]] = field(default_factory=list)
    """The case and the title of each definition, even one that a later one of its name replaces."""
    assertions: dict[int, str] = field(default_factory=dict)
    """The code of each, by each of its lines."""
    swallowed: set[int] = field(default_factory=set)
    """The lines whose failure is caught and dropped."""


def read_python(source: str) -> PythonTests:
    found = PythonTests()
    try:
        module = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        # The project's Python may be newer than the runner's.
        lines = enumerate(source.split("\n"), 1)
        found.assertions = {n: line for n, line in lines if re.match(r"\s*assert (?!True\b)", line)}
        return found
    found.tests = _tests_in(module.body, [])
    _fill_in_constants(module)
    own_functions = {node.name for node in ast.walk(module) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    for node in ast.walk(module):
        if _swallows(node) and isinstance(node, ast.Try | ast.With):
            found.swallowed |= set(range(node.body[0].lineno, (node.body[-1].end_lineno or 0) + 1))
        elif asserted := _asserted(node, own_functions):
            lines_of_it = range(asserted.lineno, (asserted.end_lineno or 0) + 1)
            found.assertions |= dict.fromkeys(lines_of_it, ast.unparse(asserted))
    return found


def _tests_in(body: list[ast.stmt], classes: list[str]) -> list[tuple[str, str]]:
    tests = []
    for node in body:
        if isinstance(node, ast.ClassDef):
            # A class of another name is a base, whose tests run under the names of its subclasses.
            is_collected = node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases)
            tests += _tests_in(node.body, [*classes, node.name]) if is_collected else []
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test"):
            tests.append((pytest_case([*classes, node.name]), ".".join([*classes, node.name])))
        elif isinstance(node, ast.If):
            tests += dict.fromkeys([*_tests_in(node.body, classes), *_tests_in(node.orelse, classes)])
    return tests


def _fill_in_constants(module: ast.Module) -> None:
    """Where a function asserts on a name that it binds just once, to a constant, the constant takes its place."""
    for function in ast.walk(module):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        nodes = list(ast.walk(function))
        bound = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
        bound.update(name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names)
        constants = {}
        for statement in function.body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant(value=value)) if bound[name] == 1:
                    constants[name] = value
        for node in nodes if constants else ():
            if isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and "assert" in ast.unparse(node)):
                _Constants(constants).visit(node)


@dataclass
class _Constants(ast.NodeTransformer):
    values: dict[str, Any]

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.copy_location(ast.Constant(self.values[node.id]), node) if node.id in self.values else node


def _asserted(node: ast.AST, own_functions: set[str]) -> ast.expr | None:
    """A helper of the same file is no assertion itself: those in it are."""
    match node:
        case ast.Assert(test=test):
            return None if _is_fixed(test) else test
        case ast.If(test=test, body=[*_, last]) if isinstance(last, ast.Raise) or ".fail(" in ast.unparse(last)[:20]:
            return None if _is_fixed(test) else ast.copy_location(_opposite(test), test)
        case ast.Call(func=ast.Attribute(attr="assertTrue"), args=[test, *_]):  # What follows is only a message.
            return None if _is_fixed(test) else test
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name), args=given) if _ASSERTING.fullmatch(name):
            is_fixed = name.startswith("assert") and not name.startswith("assert_") and _are_fixed(given[:2])
            return None if is_fixed or name in own_functions else node
    return None


def _opposite(test: ast.expr) -> ast.expr:
    match test:
        case ast.Compare(left=left, ops=[ast.NotEq()], comparators=others):
            return ast.Compare(left, [ast.Eq()], others)
    return ast.UnaryOp(ast.Not(), test)


def _is_fixed(test: ast.expr) -> bool:
    """Whether its truth is plain from its text, as that of `True`, `x == x` or `(total == 3, "message")`."""
    match test:
        case ast.Constant() | ast.List() | ast.Tuple() | ast.Dict() | ast.Set() | ast.JoinedStr() | ast.Lambda():
            return True
        case ast.GeneratorExp():
            return True
        case ast.Call(func=ast.Attribute(attr=name)):
            return _MOCKED.fullmatch(name) is not None
        case ast.UnaryOp(operand=operand):
            return _is_fixed(operand)
        case ast.BoolOp(op=operator, values=values):
            is_true = [_is_fixed(each) and not (isinstance(each, ast.Constant) and not each.value) for each in values]
            return any(is_true) if isinstance(operator, ast.Or) else all(is_true)
        case ast.Compare(left=left, comparators=others):
            return _are_fixed([left, *others]) or re.fullmatch(r"len\(.*\) >= 0", ast.unparse(test)) is not None
    return False


def _are_fixed(operands: list[ast.expr]) -> bool:
    parts = [part for operand in operands for part in ast.walk(operand)]
    is_same = len(operands) == 2 and ast.dump(operands[0]) == ast.dump(operands[1])
    varying = (ast.Call, ast.Await) if is_same else (ast.Call, ast.Name, ast.BinOp)
    return not any(isinstance(part, varying) for part in parts)


def _swallows(node: ast.AST) -> bool:
    def names(caught: ast.AST) -> set[str]:
        return {part.id for part in ast.walk(caught) if isinstance(part, ast.Name)}

    if isinstance(node, ast.With):
        return any(
            re.search(r"(?:suppress|[rR]aises)\(", ast.unparse(item)) and names(item) & _CATCH_ALL
            for item in node.items
        )
    return isinstance(node, ast.Try) and any(
        (handler.type is None or names(handler.type) & _CATCH_ALL)
        and not re.search(r"\braise\b|\.fail\(|\bassert", ast.unparse(handler))
        for handler in node.handlers
    )
