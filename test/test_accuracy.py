"""The shipped weights on real photographs, by the independent scorer."""

import json

import pytest

from helpers import crack_seg


def scored(shared, scorer, folder, name, model):
    split = shared / "data" / name / "test"
    crack_seg("segment", split / "images", "--output", folder, "--model", model, "--masks-only")
    return scorer.score(scorer.pairs_in(folder / "masks", split / "masks"))


def test_evaluate_gives_the_reference_scorers_figures(shared, reference_scorer, tmp_path):
    expected = scored(shared, reference_scorer, tmp_path, "cfd", "crack_swift")
    figures = json.loads(crack_seg("evaluate", shared / "data/cfd", "--json"))
    assert {name: figures[name] for name in expected} == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("model", "least"), [("crack_swift", 0.82), ("rha_net_lite", 0.81)])
def test_deepcrack(shared, reference_scorer, tmp_path, model, least):
    assert scored(shared, reference_scorer, tmp_path, "deepcrack", model)["f1"] >= least


def test_crack_free_roads_raise_few_alarms(shared, reference_scorer, tmp_path):
    figures = scored(shared, reference_scorer, tmp_path, "no_crack", "crack_swift")
    assert figures["false_alarm_share"] <= 0.05
