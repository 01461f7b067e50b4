"""Options that follow from `Settings`, and the plain tables that verbs print."""

import argparse
from collections.abc import Iterable, Sequence
from typing import Any

from crack_seg_ros.support.settings import AnySettings, Settings


def add_settings(parser: argparse.ArgumentParser, kind: type[Settings]) -> None:
    """Add `--some-name` for each setting."""
    group = parser.add_argument_group("settings")
    for name, spec in kind.specs().items():
        placeholder = "TEXT" if isinstance(spec.default, str) else "N"
        how: dict[str, Any] = {"metavar": "|".join(spec.choices) or placeholder}
        if isinstance(spec.default, bool):
            how = {"action": argparse.BooleanOptionalAction}
        default = f" Default: {spec.default}." if spec.default != "" else ""
        text = (spec.description + default).replace("%", "%%")
        group.add_argument(f"--{name.replace('_', '-')}", help=text, **how)


def given(arguments: argparse.Namespace, kind: type[Settings]) -> dict[str, Any]:
    """Return the settings that the user gave."""
    return {k: v for k in kind.specs() if (v := getattr(arguments, k)) is not None}


def settings_from(arguments: argparse.Namespace, kind: type[AnySettings]) -> AnySettings:
    return kind(**given(arguments, kind))


def add_image_topic(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--image-topic", default="", help="The camera, if a bag has several.")


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
