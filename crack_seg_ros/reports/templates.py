"""Fills the templates in `web/`. Every value is escaped, so users' text stays text."""

from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from crack_seg_ros.support.files import write_atomically


def _source(name: str) -> str:
    return (resources.files(__package__) / "web" / name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_source),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals["inline"] = lambda name: Markup(_source(name))
    environment.filters["figure"] = lambda value, decimals=2: f"{value:,.{decimals}f}"
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    write_atomically(path, render(template, **values).encode(errors="replace"))
