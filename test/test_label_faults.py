"""Labels as tools really export them."""

import itertools
import json
import os
import zipfile

import numpy as np
import PIL.Image
import pytest

from crack_seg_ros.dataset.check import check_dataset
from crack_seg_ros.dataset.corrections import import_labels
from crack_seg_ros.dataset.manifest import read_manifest
from crack_seg_ros.dataset.masks import decode_mask
from crack_seg_ros.dataset.store import locked
from crack_seg_ros.pictures.images import encode, read_grey, write_image
from crack_seg_ros.support.errors import CrackSegError
from helpers import crack_seg, recorded

PREDICTED = np.eye(64, 96, dtype=np.uint8) * 255
BLANK = np.zeros_like(PREDICTED)
BAR, HOLE = BLANK.copy(), BLANK.copy()
BAR[20:23, 10:80] = HOLE[40:60, 30:50] = 255
CORNERS = [10, 20, 80, 20, 80, 23, 10, 23]
RED, GREEN = (250, 50, 83), (61, 245, 61)


@pytest.fixture
def root(tmp_path):
    """Three samples, recorded from p0.jpg to p2.jpg."""
    recorded(tmp_path / "set", [PREDICTED] * 3)
    return tmp_path / "set"


def masks_of(root):
    return [read_grey(root / "masks" / f"{entry.stem}.png") for entry in read_manifest(root)]


def saved(root, document):
    (path := root.parent / "labels.json").write_text(json.dumps(document))
    return path


def coco(shapes_by_name):
    images = [{"id": name, "file_name": name, "width": 96, "height": 64} for name in shapes_by_name]
    annotations = [
        {"image_id": name, "category_id": 1, "segmentation": shape}
        for name, shapes in shapes_by_name.items()
        for shape in shapes
    ]
    return {
        "categories": [{"id": 1, "name": "crack"}],
        "images": images,
        "annotations": annotations,
    }


def labelme(*polygons):
    shapes = [{"label": "crack", "points": np.reshape(p, (-1, 2)).tolist()} for p in polygons]
    return {"shapes": shapes, "imagePath": "p0.jpg", "imageWidth": 96, "imageHeight": 64}


def label_studio(*polygons):
    size = {"type": "polygonlabels", "original_width": 96, "original_height": 64}
    points = [(np.reshape(p, (-1, 2)) / (0.96, 0.64)).tolist() for p in polygons]
    regions = [size | {"value": {"polygonlabels": ["Crack"], "points": p}} for p in points]
    return [{"data": {"image": "/data/1/3fa91c07-p0.jpg"}, "annotations": [{"result": regions}]}]


def coco_of_one(*polygons):
    return coco({"p0.jpg": [[polygon] for polygon in polygons]})


def painted(mask, colour):
    return encode(np.uint8(mask[..., None] // 255 * colour[::-1]), ".png")


def zipped(root, files):
    with zipfile.ZipFile(path := root.parent / "labels.zip", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.mark.parametrize("tool", [coco_of_one, label_studio])
def test_a_polygon_covers_its_own_area(root, tool):
    import_labels(root, saved(root, tool(CORNERS)))
    np.testing.assert_equal(masks_of(root)[0], BAR)


@pytest.mark.parametrize("tool", [coco_of_one, labelme, label_studio])
def test_shapes_without_an_area_are_passed_over(root, tool):
    import_labels(root, saved(root, tool(CORNERS)))
    clean = masks_of(root)
    assert import_labels(root, saved(root, tool([], CORNERS, [5, 5], [5, 5, 40, 50]))).corrected
    np.testing.assert_equal(masks_of(root), clean)


@pytest.mark.parametrize("tool", [coco_of_one, labelme, label_studio])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -1e9])
def test_a_point_that_is_nowhere_names_its_image(root, tool, bad):
    with pytest.raises(CrackSegError, match=r"p0\.jpg: a shape has the point"):
        import_labels(root, saved(root, tool([*CORNERS, bad, 5])))
    np.testing.assert_equal(masks_of(root), [PREDICTED] * 3)


@pytest.mark.parametrize("counts", [[5, 5], [5, 10**6], [-1, 6145], "55", "5oooo0"])
def test_runs_must_cover_the_image(root, counts):
    with pytest.raises(CrackSegError, match=r"p0\.jpg"):
        import_labels(root, saved(root, coco({"p0.jpg": [{"size": [64, 96], "counts": counts}]})))


@pytest.mark.parametrize("annotated", [0, 1, 2])
def test_a_mostly_empty_export_blanks_nothing_unless_asked(root, annotated):
    def export(count):
        return saved(root, coco({f"p{n}.jpg": [[CORNERS]] * (n < count) for n in range(3)}))

    import_labels(root, export(3))
    if annotated < 2:
        with pytest.raises(CrackSegError, match="--accept-blank"):
            import_labels(root, export(annotated))
        np.testing.assert_equal(masks_of(root), [BAR] * 3)
    import_labels(root, export(annotated), accept_blank=annotated < 2)
    np.testing.assert_equal(masks_of(root), [BAR] * annotated + [BLANK] * (3 - annotated))


@pytest.mark.parametrize(
    "name",
    [
        "images/3fa91c07-p1.jpg",
        "..\\upload\\3fa91c07__p1.jpg",
        f"p1_jpg.rf.{'0e' * 16}.jpg",
        f"3fa91c07-p1_JPG.rf.{'0e' * 16}.jpg",
        f"run_000002_png.rf.{'0e' * 16}.jpg",
        "P1.jpg.png",
    ],
)
def test_names_that_tools_give(root, name):
    outcome = import_labels(root, saved(root, coco({name: [[CORNERS]], "20240105-p2.jpg": []})))
    assert outcome.unmatched == ["20240105-p2.jpg"]
    np.testing.assert_equal(masks_of(root), [PREDICTED, BAR, PREDICTED])


@pytest.mark.parametrize(
    ("legend", "text", "folder"),
    [
        ("labelmap.txt", "# a:b\r\ncrack:250,50,83::\r\npothole:61,245,61::", "SegmentationClass"),
        ("label_colors.txt", "250 50 83 crack\n61 245 61 pothole\n", "defaultannot"),
    ],
)
def test_a_pothole_is_no_crack(root, legend, text, folder):
    files = {f"{folder}/p0.png": painted(BAR, RED), f"{folder}/p1.png": painted(HOLE, GREEN)}
    files |= {"JPEGImages/p0.jpg": encode(~BLANK, ".jpg"), "notes.json": "{}"}
    files |= {"SegmentationObject/p0.png": painted(HOLE, RED)}
    with pytest.raises(CrackSegError, match="several colours"):
        import_labels(root, zipped(root, files))
    labels = zipped(root, files | {legend: text})
    with pytest.raises(CrackSegError, match=r"p1\.png: it has the class 'pothole'"):
        import_labels(root, labels)
    crack_seg("dataset", "import", root, labels, "--crack-class", "Crack")
    np.testing.assert_equal(masks_of(root), [BAR, BLANK, PREDICTED])


def test_an_export_in_another_format_is_not_taken_for_masks(root):
    labels = zipped(root, {"annotations.xml": "<a/>", "images/p0.png": encode(BAR, ".png")})
    with pytest.raises(CrackSegError, match="no masks, and no COCO"):
        import_labels(root, labels)


def test_classes_by_palette_index(root, tmp_path):
    image = PIL.Image.fromarray(BAR // 127 + HOLE // 255)
    image.putpalette([0, 0, 0, *RED, *GREEN])
    (tmp_path / "voc").mkdir()
    image.save(tmp_path / "voc/p0.png")
    (tmp_path / "voc/class_names.txt").write_text("_background_\npothole\nRiss")
    import_labels(root, tmp_path / "voc", crack_classes=["riss"])
    np.testing.assert_equal(masks_of(root)[0], BAR)


@pytest.mark.parametrize("as_alpha", [False, True])
def test_a_few_soft_pixels_are_no_third_class(as_alpha):
    def mask_with(where):
        levels = BAR.copy()
        levels[where] = 200
        return decode_mask(
            encode(np.dstack([~BLANK] * 3 + [levels]) if as_alpha else levels, ".png")
        )

    np.testing.assert_equal(mask_with(np.s_[20, 30:33]), BAR)
    for third_class in (np.s_[50:53, 5:9], np.s_[20:23, 10:40]):
        with pytest.raises(CrackSegError, match="levels 0, 200, 255"):
            mask_with(third_class)


def test_an_import_that_stops_at_any_step_is_all_or_nothing(tmp_path, monkeypatch):
    for number in range(2):
        write_image(tmp_path / f"labels/p{number}.png", BAR)
    states = set()
    for step in itertools.count():
        recorded(root := tmp_path / str(step), [PREDICTED] * 3)
        manifest = root / "manifest.jsonl"
        manifest.write_text(manifest.read_text().strip())  # As some editors leave it.
        calls = list(range(step))  # When none is left, the next move fails.
        with monkeypatch.context() as patch:
            for name in ("rename", "replace"):
                move = getattr(os, name)
                patch.setattr(os, name, lambda *paths, m=move, c=calls: (c.pop(), m(*paths)))
            try:
                import_labels(root, tmp_path / "labels")
                break
            except IndexError:
                pass
        assert check_dataset(root).problems == []
        with locked(root) as entries:
            done = entries[0].label_status == "corrected"
        np.testing.assert_equal(masks_of(root), [BAR if done else PREDICTED] * 2 + [PREDICTED])
        states.add(done)
    assert states == {False, True}
