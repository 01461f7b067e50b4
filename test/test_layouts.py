"""Reading datasets as they are published."""

import cv2
import numpy as np
import PIL.Image
import pytest
import scipy.io

from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.dataset.masks import read_mask
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.support.errors import CrackSegError
from helpers import overlap, strip

MASK = strip(400, 7, 30)
ZERO = np.zeros_like(MASK)
SMALL = np.zeros((4, 6), np.uint8)


def with_white_first_in_its_palette():
    image = PIL.Image.fromarray(np.uint8(MASK == 0))
    image.putpalette([255, 255, 255, 0, 0, 0])
    return image


@pytest.mark.parametrize(
    ("image", "mask", "split"),
    [
        ("val/images/a.jpg", "val/masks/a.png", "val"),
        ("images/test/a.jpg", "labels/test/a.png", "test"),
        ("valid/image/image-1.png", "valid/seg_gt/target-1.png", "val"),
        ("valid/image/image-1.png", "valid/drawn/target-1.png", "val"),
        ("test_img/a.jpg", "test_lab/a.png", "test"),
        ("a.JPG", "a.png", "train"),
        ("valcrop/a.jpg", "valcrop/a.png", "val"),
        ("traindata/a.jpg", "traindata/a_mask.png", "train"),
        ("a.png", "a_mask.png", "train"),
        ("train/a.jpg", "train_lab/a.jpg", "train"),
        ("train/a.jpg", "label/a.png", "train"),
    ],
)
def test_layouts(tmp_path, image, mask, split):
    for name in (image, mask):
        write_image(tmp_path / name, SMALL)
    (tmp_path / "Thumbs.db").touch()
    (sample,) = find_splits(tmp_path)[split]
    assert (sample.image_path, sample.mask_path) == (tmp_path / image, tmp_path / mask)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("one_bit.png", MASK > 0),
        ("zero_one.png", MASK // 255),
        ("sixteen_bit.png", MASK * np.uint16(257)),
        ("red.png", np.dstack([MASK // 2, ZERO, ZERO])),
        ("rgba.png", np.dstack([MASK, MASK, MASK, ZERO + 255])),
        ("clear_layer.png", np.dstack([ZERO, ZERO, ZERO, MASK])),
        ("clear_white.png", np.dstack([ZERO + 255] * 3 + [MASK])),
        ("ringing.jpg", MASK),
        ("resized.png", cv2.resize(cv2.resize(MASK, (500, 400)), (640, 480))),
        ("palette.png", with_white_first_in_its_palette()),
    ],
)
def test_mask_conventions(tmp_path, name, content):
    (PIL.Image.fromarray(content) if isinstance(content, np.ndarray) else content).save(
        tmp_path / name
    )
    assert overlap(read_mask(tmp_path / name), MASK) > (0.97 if "resized" in name else 0.999)


def test_only_class_2_of_cfd_is_crack(tmp_path):
    scipy.io.savemat(tmp_path / "a.mat", {"groundTruth": {"Segmentation": [[1, 2], [3, 4]]}})
    assert read_mask(tmp_path / "a.mat").tolist() == [[0, 255], [0, 0]]


@pytest.mark.parametrize(
    "content",
    [
        255 - MASK,
        MASK // 255 + 1,
        np.maximum(MASK // 255, strip(99, 5, 90) // 127),
        np.maximum(MASK, strip(99, 5, 90) // 2),
        np.dstack([MASK, strip(99, 5, 90) & ~MASK, ZERO]),
        np.tile(np.arange(160, dtype=np.uint8), (100, 1)),
    ],
    ids=["inverted", "one and two", "three classes", "a grey class", "two colours", "a gradient"],
)
def test_an_ambiguous_mask_is_refused(tmp_path, content):
    write_image(tmp_path / "m.png", content)
    with pytest.raises(CrackSegError, match=r"m\.png: ambiguous mask"):
        read_mask(tmp_path / "m.png")


def test_unpaired_and_wrongly_sized_files_are_named(tmp_path):
    write_image(tmp_path / "images/a.png", SMALL)
    write_image(tmp_path / "masks/b.png", SMALL.T)
    with pytest.raises(CrackSegError, match=r"a\.png has no mask\n.*b\.png has no image"):
        find_splits(tmp_path)
    (tmp_path / "masks/b.png").rename(tmp_path / "masks/a.png")
    with pytest.raises(CrackSegError, match=r"a\.png is 6x4 but its mask .* is 4x6"):
        find_splits(tmp_path)["train"][0].read()


@pytest.mark.parametrize(
    ("name", "first_crack_pixels"),
    [("cfd", 1831), ("deepcrack", 5060), ("palette_masks", 19519), ("jpeg_masks", 697)],
)
def test_real_sets_as_published(shared, name, first_crack_pixels):
    masks = [s.read()[1] for s in find_splits(shared / "data/as_published" / name)["train"]]
    assert len(masks) == 3
    assert cv2.countNonZero(masks[0]) == first_crack_pixels
