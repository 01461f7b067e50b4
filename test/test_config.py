"""The shipped configuration and the reference page say what the code does."""

import json
import re

import pytest
import yaml

from crack_seg_ros.reports.rating import RatingSettings
from crack_seg_ros.ros.node_settings import RecorderNodeSettings, SegmenterNodeSettings
from crack_seg_ros.ros.player.settings import PlayerSettings
from crack_seg_ros.support.resources import share_dir
from crack_seg_ros.training.recipe import DataSource, Recipe
from helpers import EVENT_SCHEMA, REPOSITORY

NODES = {
    "crack_segmenter": SegmenterNodeSettings,
    "crack_recorder": RecorderNodeSettings,
    "crack_player": PlayerSettings,
}
PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]


def table(kind):
    rows = ["| Name | Default | Allowed | Meaning |", "| --- | --- | --- | --- |"]
    for name, spec in kind.specs().items():
        meaning = spec.description + " *Live.*" * spec.live
        rows.append(f"| `{name}` | `{json.dumps(spec.default)}` | {spec.allowed} | {meaning} |")
    return "\n".join([*rows, ""])


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        *(("reference", kind) for kind in NODES.values()),
        ("reports", RatingSettings),
        ("training", Recipe),
        ("training", DataSource),
    ],
)
def test_the_docs_list_every_setting(page, kind):
    assert table(kind) in (REPOSITORY / "docs" / f"{page}.md").read_text(), table(kind)


def test_the_reference_names_every_event_field():
    page = (REPOSITORY / "docs/reference.md").read_text()
    assert [name for name in EVENT_SCHEMA["properties"] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("node", NODES)
def test_the_parameter_file_holds_the_defaults(node):
    values = yaml.safe_load((share_dir() / "config/params.yaml").read_text())[f"/**/{node}"][
        "ros__parameters"
    ]
    assert NODES[node](**values) == NODES[node]()
    # The launch files give the recorder these from the segmenter's.
    assert NODES[node].specs().keys() - values.keys() <= {
        "image_topic",
        "world_frame",
        "base_frame",
        "odom_topic",
        "fix_topic",
    }
