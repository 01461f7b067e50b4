import json
import shutil
import subprocess
import time

import cv2
import numpy as np
import onnxruntime
import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.sources.simulation.road import Road
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training.metrics import Scores
from crack_seg_ros.training.recipe import read_recipe
from helpers import COMMAND, REPOSITORY, crack_seg, overlap, read_csv

NEEDS_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_GPU)]
QUICK = ("--steps", 90, "--batch-size", 4, "--crop-px", 64, "--validations", 9, "--threads", 1)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    root, road = tmp_path_factory.mktemp("dataset"), Road()
    for number, split in enumerate(["train"] * 4 + ["val", "test"], 1):
        image = np.hstack([road.strip(3 * number - 1), road.strip(3 * number)])[660:900, 130:370]
        write_image(root / split / "images" / f"{number}.png", image)
        write_image(root / split / "masks" / f"{number}.png", np.uint8(image[..., 1] < 54) * 255)
    return root


@pytest.fixture(scope="module")
def run(dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    crack_seg("train", dataset, "--output", folder, "--device", "cpu", *QUICK)
    return folder


def test_training_learns_and_its_output_loads_by_path(dataset, run):
    curves = read_csv(run / "curves.csv")
    assert len(curves) == 9 and (run / "curves.png").exists()
    assert float(curves[-1]["loss"]) < float(curves[0]["loss"])
    assert json.loads(crack_seg("evaluate", dataset, "--model", run, "--json"))["f1_2px"] > 0.7


def test_a_killed_run_resumes_to_the_same_weights(dataset, run, tmp_path):
    arguments = "train", dataset, "--output", tmp_path, "--device", "cpu", *QUICK
    with subprocess.Popen([*COMMAND, *map(str, arguments)], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (tmp_path / "checkpoint.safetensors").exists():
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "weights.safetensors").exists()
    assert "another seed" in crack_seg(*arguments, "--seed", 1, status=1)
    crack_seg(*arguments)
    np.testing.assert_equal(load_weights(str(tmp_path)).tensors, load_weights(str(run)).tensors)


@pytest.mark.parametrize("device", DEVICES)
def test_a_recipe_fine_tunes_shipped_weights_and_inherits_their_terms(
    dataset, road, tmp_path, device
):
    (recipe := tmp_path / "r.yaml").write_text(
        "start_from: rha_net_lite\nsteps: 2\nbatch_size: 4\ncrop_px: 64\nlearning_rate: 1e-5\n"
        f"data:\n  - path: {dataset.name}\n"
    )
    crack_seg(
        "train", recipe, "--output", tmp_path, "--data-root", dataset.parent, "--device", device
    )
    tuned, shipped = (
        Segmenter(SegmenterSettings(model=m, threshold=0.5))
        for m in (str(tmp_path), "rha_net_lite")
    )
    assert overlap(tuned.segment(road).mask, shipped.segment(road).mask) > 0.8
    assert "Non-commercial" in tuned.card.provenance["recipe"]["terms"]


@pytest.mark.parametrize("device", DEVICES)
def test_fine_tuning_keeps_the_pavement_and_the_threshold_and_reports(
    dataset, segmenter, road, tmp_path, device
):
    options = "--steps", 24, "--batch-size", 4, "--crop-px", 128, "--validations", 1
    start = "--start-from", "crack_swift", "--device", device
    printed = crack_seg("train", dataset, "--output", tmp_path, *start, *options)
    before = json.loads(crack_seg("evaluate", dataset, "--split", "val", "--json"))["f1"]
    tuned = Segmenter(SegmenterSettings(model=str(tmp_path)))
    (row,) = (line.split() for line in printed.splitlines() if line.startswith("f1 "))
    assert float(row[1]) == pytest.approx(before, abs=0.005) and float(row[2]) > before - 0.01
    assert tuned.card.layers == ("crack", "pavement") and tuned.level == segmenter.level
    assert overlap(tuned.segment(road).mask, segmenter.segment(road).mask) > 0.9
    then, now = (load_weights(model).tensors for model in ("crack_swift", str(tmp_path)))
    moved = {name for name in then if not np.array_equal(then[name], now[name])}
    assert "head.weight" in moved and not any(name.startswith("encoder.3") for name in moved)


def test_format_1_weights_export_and_learn_a_pavement_layer(dataset, road, tmp_path):
    old = REPOSITORY / "test/format_1/crack_swift.safetensors"
    crack_seg("export", "--model", old, "--output", tmp_path / "old.onnx")
    root = shutil.copytree(dataset, tmp_path / "paved")
    for mask in root.glob("*/masks/*"):
        write_image(mask.parents[1] / "pavement" / mask.name, np.full((240, 240), 255, np.uint8))
    crack_seg("train", root, "--output", tmp_path / "run", "--start-from", old, *QUICK[:6])
    tuned, start = (Segmenter(SegmenterSettings(model=str(m))) for m in (tmp_path / "run", old))
    assert tuned.card.layers == ("crack", "pavement")
    assert overlap(tuned.segment(road).mask, start.segment(road).mask) > 0.85


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("{stepz: 5, data: [path: x]}", "did you mean steps"),
        ("{steps: 2.5, data: [path: x]}", "steps must be a whole number"),
        ("{crop_px: 50, data: [path: x]}", "multiple of 32"),
        ("{steps: 5}", "needs `data`"),
        ("data: [{path: x, files: '('}]", "no regular expression"),
        ("[", "r.yaml"),
    ],
)
def test_a_bad_recipe_says_why(tmp_path, text, reason):
    (tmp_path / "r.yaml").write_text(text)
    with pytest.raises(CrackSegError, match=reason):
        read_recipe(tmp_path / "r.yaml")


def test_figures_on_a_mask_small_enough_to_count():
    truth, probability = np.zeros((2, 10, 10), np.uint8)
    truth[0, :4], probability[0, 2:5], probability[9, 9] = 255, 200, 200
    scores = Scores()
    scores.add(probability, truth)
    figures = scores.at(200)
    assert [figures[k] for k in ("precision", "recall", "f1", "pixel_accuracy")] == [
        0.5,
        0.5,
        0.5,
        0.96,
    ]
    assert figures["f1_2px"] == round(2 * 0.75 / 1.75, 4)
    assert scores.at(201)["f1"] == 0


def test_evaluate_writes_scores_a_plot_and_the_worst_images(dataset, tmp_path):
    assert "best_f1" in crack_seg("evaluate", dataset, "--output", tmp_path, "--robustness")
    report = json.loads((tmp_path / "scores.json").read_text())
    assert report["split"] == "test" and report["best_f1"] >= report["f1"] > 0.8
    assert len(report["f1_2px_under"]) == 7 and (tmp_path / "precision_recall.png").exists()
    assert (cv2.imread(str(tmp_path / "worst/01_6.png")) == (0, 220, 0)).all(axis=2).sum() > 500


def test_an_export_runs_on_its_own_at_any_size(segmenter, road, tmp_path):
    crack_seg("export", "--output", tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    card = json.loads(session.get_modelmeta().custom_metadata_map["crack_seg_ros"])
    (probability,) = session.run(["probability"], {"rgb": road[:401, :555, ::-1].copy()})
    assert (
        overlap(probability >= 255 * card["threshold"], segmenter.segment(road[:401, :555]).mask)
        > 0.97
    )
