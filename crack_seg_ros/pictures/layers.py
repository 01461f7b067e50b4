"""What a network can say about a pixel. A new class is a row here, and a folder of labels."""

from crack_seg_ros.pictures.images import Pixels

CRACK, PAVEMENT = "crack", "pavement"
HALF_LEVEL = 128

REGIONS = {PAVEMENT: 255}
"""The layers beside `crack`, each with the level that stands in where weights lack it.

A name is also that of the layer's topic, its folder of results and its folder of labels.
"""

Layers = dict[str, Pixels]
"""Probability x 255 by name. `crack` has the picture's size; regions may be coarser."""
