"""The pavement layer, and the folders `labelled/` and `pavement/` of a dataset."""

import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.pictures.images import read_grey, write_image
from crack_seg_ros.pictures.painting import blended, stroke
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.training.augmentation import augmented
from crack_seg_ros.training.crops import cut
from crack_seg_ros.training.photographs import prepared
from crack_seg_ros.training.recipe import DataSource, Recipe
from helpers import REPOSITORY, crack_seg, overlap

FORMAT_1_WEIGHTS = REPOSITORY / "test/format_1/crack_swift.safetensors"
SEEDS, SIDES = st.integers(0, 2**31), st.integers(1, 90)


@pytest.fixture(scope="module")
def dataset(road, segmenter, tmp_path_factory):
    """One frame whose right half has no labels. Its top quarter is said to be no pavement."""
    split = tmp_path_factory.mktemp("partly_labelled") / "test"
    labelled, pavement = np.full((2, 480, 640), 255, np.uint8)
    labelled[:, 320:] = pavement[:120] = 0
    write_image(split / "images/a.png", road)
    write_image(split / "masks/a.png", segmenter.segment(road).mask & labelled)
    write_image(split / "labelled/a.png", labelled)
    write_image(split / "pavement/a.png", pavement // 255)
    return split.parent


@given(SEEDS, SIDES, SIDES, st.sampled_from([1, 1.7, 3]), st.integers(1, 255))
def test_cracks_lie_only_on_pavement(seed, height, width, zoom, level):
    rng = np.random.default_rng(seed)
    crack = rng.integers(256, size=(height, width), dtype=np.uint8)
    pavement = rng.integers(256, size=(-(-height // 8), -(-width // 8)), dtype=np.uint8)
    image = np.zeros((int(zoom * height), int(zoom * width), 3), np.uint8)
    seen = Segmentation(Picture(image), image, crack, level, {"pavement": pavement})
    assert seen.mask.shape == seen.pavement.shape == image.shape[:2]
    assert not seen.mask[seen.pavement == 0].any()
    paved = seen.small_pavement > 0
    np.testing.assert_equal(seen.small_mask > 0, (crack >= level) & paved)


def test_a_tyre_is_no_pavement_and_its_tread_no_crack(segmenter, road, tmp_path):
    frame, tyre = road.copy(), np.zeros((480, 640), np.uint8)
    cv2.ellipse(tyre, (640, 480), (150, 200), 0, 0, 360, 255, cv2.FILLED)
    frame[tyre > 0] = 60
    for row in range(370, 480, 30):
        zigzag = np.array([(x, row + 10 * (x // 16 % 2)) for x in range(544, 650, 16)])
        cv2.polylines(frame, [zigzag], False, (10, 10, 10), 4)
    write_image(tmp_path / "a.png", frame)
    crack_seg("segment", tmp_path / "a.png", "--output", tmp_path / "out")
    mask, pavement = (
        read_grey(tmp_path / "out" / name / "a.png") for name in ("masks", "pavement")
    )
    assert np.mean(pavement[tyre > 0] == 0) > 0.5 and np.mean(pavement[tyre == 0] == 0) < 0.01
    assert not mask[tyre > 0].any()
    assert overlap(mask, segmenter.segment(road).mask & ~tyre) > 0.9


@pytest.mark.parametrize("width_px", [6, 12])
@pytest.mark.parametrize("sway_px", [20, 40])
def test_a_smooth_curve_of_even_width_is_a_crack(segmenter, road, width_px, sway_px):
    ground = cv2.inpaint(road, cv2.dilate(segmenter.segment(road).mask, np.ones((9, 9))), 3, 0)
    x_px = np.linspace(60, 580, 100)
    line = np.column_stack([x_px, 150 + x_px / 4 + sway_px * np.sin(x_px / 70)])
    cover = stroke((640, 480), line, width_px)
    mask = segmenter.segment(blended(ground, ground // 4, cover)).mask
    assert np.mean(mask[tuple(line[:, ::-1].round().astype(int).T)] > 0) > 0.9


def test_format_1_weights_take_everything_for_pavement(segmenter, road):
    seen = Segmenter(SegmenterSettings(model=str(FORMAT_1_WEIGHTS))).segment(road)
    assert seen.pavement.shape == (480, 640) and seen.pavement.all()
    assert overlap(seen.mask, segmenter.segment(road).mask) > 0.8


def test_evaluate_scores_only_what_is_labelled(dataset, segmenter, road):
    assert segmenter.segment(road).mask[:, 320:].any()
    figures = json.loads(crack_seg("evaluate", dataset, "--json"))
    assert figures["f1"] > 0.999
    assert figures["pavement_iou"] == pytest.approx(0.75, abs=0.01)


def test_training_trusts_only_what_is_labelled(dataset):
    (sample,) = find_splits(dataset)["test"]
    _, crack_trust, pavement, pavement_trust = cv2.split(prepared(sample, DataSource(), 0).planes)
    assert crack_trust[:, :320].all() and not crack_trust[:, 320:].any()
    assert pavement_trust.all() and pavement[120:].all() and not pavement[:120].any()


def test_a_teacher_fills_in_the_rest(dataset, segmenter, road):
    (sample,) = find_splits(dataset)["test"]
    planes = prepared(sample, DataSource(), 0, segmenter.runtime.infer).planes
    np.testing.assert_equal(planes[:, :320, 0], sample.read()[1][:, :320])
    assert planes[..., 1].all()
    assert (
        overlap(planes[:, 320:, 0] >= segmenter.level, segmenter.segment(road).mask[:, 320:]) > 0.9
    )


@given(SEEDS, st.sampled_from([32, 64, 160]), st.booleans())
def test_any_crop_can_be_painted(dataset, seed, side_px, upright):
    shares = dict.fromkeys(("mixing", "painted_cracks", "clutter", "camera_faults"), 0.9)
    recipe, source = Recipe(crop_px=side_px, **shares), DataSource(upright=upright, min_scale=0.3)
    photo, rng = (
        prepared(find_splits(dataset)["test"][0], source, 20_000),
        np.random.default_rng(seed),
    )
    before = photo.image.copy(), photo.planes.copy()

    def plain():
        return cut(rng, photo, source, recipe)

    crop = augmented(rng, plain(), plain, recipe)
    assert (crop.image.shape, crop.planes.shape) == ((side_px, side_px, 3), (side_px, side_px, 4))
    np.testing.assert_equal((photo.image, photo.planes), before)
