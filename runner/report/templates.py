"""Renders the files of `templates/`. HTML is escaped by default; Markdown by the filters `text`, `code` and `fence`."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from runner.report.markdown import as_code, as_fence, as_image, as_text

if TYPE_CHECKING:
    from jinja2 import Environment

_PACKAGE = Path(__file__).resolve().parents[1]


def render(template: str, /, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def compile_all() -> None:
    """For an installation that each run gets anew, such as the image."""
    for template in _environment().list_templates(extensions=["j2", "css", "js"]):
        _environment().get_template(template)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined, select_autoescape

    from runner.report.template_cache import TemplateCache

    environment = Environment(
        # Inside the package in a wheel, and beside it in a checkout.
        loader=FileSystemLoader([_PACKAGE / "templates", _PACKAGE.parent / "templates"]),
        autoescape=select_autoescape(["html.j2"], default_for_string=False),
        bytecode_cache=TemplateCache(Path(__file__)),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": as_text, "code": as_code, "fence": as_fence, "image": as_image}
    return environment
