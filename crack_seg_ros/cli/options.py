"""Options that follow from `Settings`, and the plain tables that verbs print."""

import argparse
import logging
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.settings import AnySettings, Settings

if TYPE_CHECKING:
    from crack_seg_ros.offline.playback import Playback
    from crack_seg_ros.sources import Inputs
    from crack_seg_ros.sources.feed import Feed

logger = logging.getLogger(__name__)


def add_settings(
    parser: argparse.ArgumentParser, kind: type[Settings], title: str = "settings"
) -> None:
    """Add `--some-name` for each setting."""
    group = parser.add_argument_group(title)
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


def play_all(inputs: "Inputs", play: Callable[["Feed"], "Playback"]) -> list["Playback"]:
    """Play each recording, whatever befalls the others; add what fails to `inputs.problems`."""
    played = []
    for feed in inputs.feeds:
        try:
            played.append(playback := play(feed))
            inputs.problems.extend(filter(None, [playback.broke_off]))
        except CrackSegError as error:
            inputs.problems.append(str(error))
    if bad_frames := sum(playback.bad_frames for playback in played):
        inputs.problems.append(f"{bad_frames} could not be read; each is named above")
    return played


def exit_status(inputs: "Inputs") -> int:
    """Name each problem, last of all so that none scrolls away."""
    for problem in inputs.problems:
        logger.error("%s", problem)
    return int(bool(inputs.problems))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
