"""The strings under a class's fields. Python drops them, and pydantic would read them at each start."""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise


def field_docstring(kind: type, name: str) -> str:
    """On one line, from the class that declares the field. Empty if it has none."""
    owner = next(each for each in kind.__mro__ if name in inspect.get_annotations(each))
    for pair in pairwise(_classes_in(owner.__module__)[owner.__name__].body):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=field)), ast.Expr(value=ast.Constant(value=str(text))):
                if field == name:
                    return " ".join(text.split())
    return ""


@cache
def _classes_in(module: str) -> dict[str, ast.ClassDef]:
    """To ask `inspect` for a class would parse the whole module each time."""
    statements = ast.parse(inspect.getsource(sys.modules[module])).body
    return {statement.name: statement for statement in statements if isinstance(statement, ast.ClassDef)}
