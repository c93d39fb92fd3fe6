"""A JSON path as the steps that `pick` and `pick_all` take."""

from jsonpath_rfc9535 import JSONPathError, JSONPathQuery, selectors
from jsonpath_rfc9535 import compile as parse
from jsonpath_rfc9535 import filter_expressions as filters
from jsonpath_rfc9535.segments import JSONPathRecursiveDescentSegment

from runner.export.code import Code, Inexpressible, call, form, literal, name
from runner.export.script import Value

_EACH, _DESCEND = "*", ".."
_UNUSUAL = "its JSON path has a function, a union, a stride or a comparison of two values"


def at_path(value: Value, path: str) -> Value:
    try:
        query = parse(path)
    except JSONPathError:
        raise Inexpressible("its JSON path is not whole until a kept value is put in") from None
    if query.singular_query():
        return Value(call("pick", value.code, _steps(query)), "json")
    return Value(call("pick_all", value.code, _steps(query)), "list")


def _steps(query: JSONPathQuery) -> list[object]:
    steps: list[object] = []
    for segment in query.segments:
        steps += [_DESCEND] * isinstance(segment, JSONPathRecursiveDescentSegment)
        match segment.selectors:
            case [selectors.NameSelector(name=key)] if key not in (_EACH, _DESCEND):
                steps.append(key)
            case [selectors.IndexSelector(index=index)]:
                steps.append(index)
            case [selectors.WildcardSelector()]:
                steps.append(_EACH)
            case [selectors.SliceSelector(slice=part)] if part.step in (None, 1):
                steps.append([part.start or 0, *([] if part.stop is None else [part.stop])])
            case [selectors.FilterSelector(expression=test)]:
                steps.append(form("(one) => {}", "lambda one: {}", _condition(test.expression)))
            case _:
                raise Inexpressible(_UNUSUAL)
    return steps


def _condition(test: filters.Expression) -> Code:
    match test:
        case filters.LogicalExpression(operator=operator):
            js, py = f"({{}} {operator} {{}})", f"({{}} {'and' if operator == '&&' else 'or'} {{}})"
            return form(js, py, _condition(test.left), _condition(test.right))
        case filters.PrefixExpression():
            return form("!({})", "not ({})", _condition(test.right))
        case filters.RelativeFilterQuery():
            return form("{} !== undefined", "{} is not ...", _member(test))
        case filters.ComparisonExpression(operator=operator, right=filters.FilterExpressionLiteral(value=wanted)):
            member = _member(test.left)
            if operator in ("==", "!="):
                return form(f"{{}} {operator}= {{}}", f"{{}} {operator} {{}}", member, literal(wanted))
            # Only a number is less than a number, and only a text than a text.
            js_type, py_types = ("string", "str") if isinstance(wanted, str) else ("number", "(int, float)")
            js = f"(typeof {{0}} === '{js_type}' && {{0}} {operator} {{1}})"
            return form(js, f"(isinstance({{0}}, {py_types}) and {{0}} {operator} {{1}})", member, literal(wanted))
    raise Inexpressible(_UNUSUAL)


def _member(part: filters.Expression) -> Code:
    if not isinstance(part, filters.RelativeFilterQuery):
        raise Inexpressible(_UNUSUAL)
    return call("at", name("one"), *_steps(part.query))
