"""Masks whose colours or indices stand for classes."""

import io
import re

import numpy as np

from crack_seg_ros.dataset.exchange.common import Classes, LabelFile
from crack_seg_ros.pictures.images import Pixels, opened
from crack_seg_ros.support.errors import CrackSegError

COLOUR_LINES = {
    # CVAT's "Segmentation mask" and VOC; its CamVid and Cityscapes.
    "labelmap.txt": r"^(?P<name>[^#:\n][^:\n]*): *(?P<r>\d+), *(?P<g>\d+), *(?P<b>\d+)",
    "label_colors.txt": r"^(?P<r>\d+) +(?P<g>\d+) +(?P<b>\d+)\s+(?P<name>.+)",
}
INDEX_FILE = "class_names.txt"  # labelme's VOC export.
NO_CLASS = ("background", "_background_", "void", "unlabeled")
RGB_TO_NUMBER = np.array([2**16, 2**8, 1])


class Legend:
    """The file beside an export's masks that names their classes."""

    def __init__(self, file: LabelFile) -> None:
        self._file_name, text = file.path.name, file.read().decode("utf-8-sig", "replace")
        self._names = {0: NO_CLASS[0]}
        if self._file_name == INDEX_FILE:
            self._names |= dict(enumerate(text.splitlines()))
        else:
            for line in re.finditer(COLOUR_LINES[self._file_name], text, re.MULTILINE):
                colour = [int(line[channel]) for channel in "rgb"]
                self._names[int(colour @ RGB_TO_NUMBER)] = line["name"]

    @classmethod
    def among(cls, files: list[LabelFile]) -> "Legend | None":
        return next((cls(f) for f in files if f.path.name in (*COLOUR_LINES, INDEX_FILE)), None)

    def cracks_in(self, content: bytes, classes: Classes) -> Pixels:
        """Return the 0/255 mask of the classes that are cracks."""
        with opened(io.BytesIO(content)) as image:
            if self._file_name == INDEX_FILE:
                values = np.asarray(image if image.mode == "P" else image.convert("L"))
            else:
                values = np.asarray(image.convert("RGB")) @ RGB_TO_NUMBER
        cracks = []
        for value in np.unique(values).tolist():
            if value not in self._names:
                raise CrackSegError(f"{self._file_name} does not name its colour #{value:06x}")
            name = self._names[value].strip()
            if name.lower() not in NO_CLASS and classes.is_crack(name):
                cracks.append(value)
        return np.where(np.isin(values, cracks), np.uint8(255), np.uint8(0))
