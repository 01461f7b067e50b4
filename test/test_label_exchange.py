"""Round trips, judged by the label tools' own libraries."""

import json
import tempfile
import zipfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import coco
from pycocotools import mask as rle

from crack_seg_ros.dataset.check import check_dataset
from crack_seg_ros.dataset.corrections import import_labels
from crack_seg_ros.dataset.export import export_dataset
from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.dataset.manifest import read_manifest
from crack_seg_ros.pictures.images import encode, read_grey, write_image
from crack_seg_ros.support.errors import CrackSegError
from helpers import crack_seg, recorded

EMPTY = np.zeros((140, 230), np.uint8)
RING = cv2.circle(EMPTY.copy(), (100, 70), 40, 255, 3)
FIRST_PIXEL = np.pad([[255]], [(0, 139), (0, 229)]).astype(np.uint8)
MASKS = [EMPTY, FIRST_PIXEL, FIRST_PIXEL[::-1, ::-1].copy(), RING, RING.T.copy()]
OTHERS = [np.full_like(mask, 255) * np.eye(*mask.shape, 5, np.uint8) for mask in MASKS]


def masks_of(root):
    return [read_grey(root / "masks" / f"{entry.stem}.png") for entry in read_manifest(root)]


def exported(tmp_path, format_name):
    """Export `MASKS`, beside a dataset of the same names whose masks are all wrong."""
    recorded(tmp_path / "right", MASKS)
    recorded(tmp_path / "wrong", OTHERS)
    export_dataset(tmp_path / "right", format_name, tmp_path / "out")
    return tmp_path / "out"


def assert_corrects(tmp_path, labels):
    assert import_labels(tmp_path / "wrong", labels).corrected == len(MASKS)
    np.testing.assert_equal(masks_of(tmp_path / "wrong"), MASKS)
    np.testing.assert_equal(
        [read_grey(p) for p in sorted(tmp_path.glob("wrong/replaced/*"))], OTHERS
    )
    assert check_dataset(tmp_path / "wrong").problems == []


def submit(tasks_path):
    """Do what pressing Submit on every prediction does."""
    tasks = json.loads(tasks_path.read_text())
    tasks_path.write_text(
        json.dumps([task | {"annotations": task["predictions"]} for task in tasks])
    )


def test_cvat(tmp_path):
    path = exported(tmp_path, "cvat") / "annotations" / "instances_default.json"
    theirs = coco.COCO(path)
    assert len(theirs.imgs) == 5 and len(theirs.anns) == 4
    for annotation in theirs.anns.values():
        mask = MASKS[annotation["image_id"] - 1]
        np.testing.assert_array_equal(255 * theirs.annToMask(annotation), mask)
        packed = rle.encode(np.asfortranarray(mask // 255))
        assert annotation["bbox"] == rle.toBbox(packed).tolist()
        annotation["segmentation"] = packed | {"counts": packed["counts"].decode()}
    path.write_text(json.dumps(theirs.dataset))
    assert_corrects(tmp_path, path)


def test_label_studio(tmp_path):
    brush = pytest.importorskip("label_studio_sdk.converter.brush")
    path = exported(tmp_path, "label-studio") / "tasks.json"
    assert import_labels(tmp_path / "wrong", path).corrected == 0  # Predictions are not labels.
    tasks = json.loads(path.read_text())
    assert [len(task["predictions"][0]["result"]) for task in tasks] == [0, 1, 1, 1, 1]
    for task, mask in zip(tasks[1:], MASKS[1:], strict=True):
        value = task["predictions"][0]["result"][0]["value"]
        np.testing.assert_array_equal(
            brush.decode_rle(value["rle"]).reshape(*mask.shape, 4)[..., 3], mask
        )
        value["rle"] = brush.mask2rle(mask)
    path.write_text(json.dumps(tasks))
    submit(path)
    assert_corrects(tmp_path, path)


def test_labelme(tmp_path):
    labelme = pytest.importorskip("labelme")
    folder = exported(tmp_path, "labelme")
    for path, mask in zip(sorted(folder.glob("*.json")), MASKS, strict=True):
        shapes = labelme.LabelFile(str(path)).shapes
        drawn, _ = labelme.utils.shapes_to_label(mask.shape, shapes, {"crack": 255})
        np.testing.assert_array_equal(drawn, mask)
    assert_corrects(tmp_path, folder)

    points = [[10.5, 20], [90, 25.2], [60, 100]]
    shapes = [
        {"label": "Crack", "shape_type": kind, "points": points}
        for kind in ("polygon", "linestrip")
    ]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"shapes": shapes}))
    import_labels(tmp_path / "wrong", path)
    drawn, _ = labelme.utils.shapes_to_label(mask.shape, shapes, {"Crack": 255})
    np.testing.assert_array_equal(masks_of(tmp_path / "wrong")[-1], drawn)


@pytest.mark.parametrize("format_name", ["cvat", "label-studio", "labelme", "masks"])
@settings(max_examples=12)
@given(
    arrays(
        bool,
        array_shapes(min_dims=2, max_dims=2, max_side=12),
        elements=st.booleans(),
        fill=st.nothing(),
    )
)
def test_any_mask_survives_the_round_trip(format_name, crack):
    with tempfile.TemporaryDirectory() as name:
        folder, mask = Path(name), np.uint8(crack) * 255
        recorded(folder / "right", [mask])
        recorded(folder / "wrong", [~mask])
        export_dataset(folder / "right", format_name, folder / "out")
        if format_name == "label-studio":
            submit(folder / "out/tasks.json")
        if format_name == "masks" and crack.mean() > 0.6:
            with pytest.raises(CrackSegError, match="ambiguous"):
                import_labels(folder / "wrong", folder / "out")
        else:
            import_labels(folder / "wrong", folder / "out", accept_blank=True)
            np.testing.assert_equal(masks_of(folder / "wrong"), [mask])


def test_only_changed_or_accepted_labels_count_as_corrected(tmp_path):
    root, out = tmp_path / "set", tmp_path / "out"
    first, _ = recorded(root, [RING, RING])
    crack_seg("dataset", "export", root, "--format", "masks", "--output", out)
    write_image(out / "masks" / f"{first}.png", EMPTY)
    assert "not empty" in crack_seg(
        "dataset", "export", root, "--format", "cvat", "--output", out, status=1
    )
    assert "--accept-unchanged" in crack_seg("dataset", "import", root, out)
    assert [sample.mask_path.stem for sample in find_splits(root)["train"]] == [first]
    crack_seg("dataset", "import", root, out, "--accept-unchanged")
    assert len(find_splits(root)["train"]) == 2 and len(list(root.glob("replaced/*"))) == 1


def test_an_archive_is_matched_by_source_name_and_writes_nothing_outside(tmp_path):
    recorded(root := tmp_path / "a/b/set", [EMPTY])
    with zipfile.ZipFile(tmp_path / "labels.zip", "w") as archive:
        for name in ("../../p0.png", str(tmp_path / "stray.png")):
            archive.writestr(name, encode(RING, ".png"))
    outcome = import_labels(root, tmp_path / "labels.zip")
    assert (outcome.corrected, outcome.unmatched) == (1, ["stray.png"])
    assert all(root in path.parents for path in tmp_path.rglob("*.png"))


def test_one_bad_label_changes_nothing(tmp_path):
    recorded(tmp_path / "set", [EMPTY, EMPTY])
    write_image(tmp_path / "labels/p0.png", RING)
    write_image(tmp_path / "labels/p1.png", RING.T)
    with pytest.raises(CrackSegError, match=r"p1\.png: it is 140x230, but its image is 230x140"):
        import_labels(tmp_path / "set", tmp_path / "labels")
    np.testing.assert_equal(masks_of(tmp_path / "set"), [EMPTY, EMPTY])


def test_the_camcrack_layout_reads_back(tmp_path):
    folder = exported(tmp_path, "camcrack")
    assert (folder / "train/image/image-1.png").exists() and (
        folder / "train/seg_gt/target-1.png"
    ).exists()
    np.testing.assert_equal([sample.read()[1] for sample in find_splits(folder)["train"]], MASKS)
