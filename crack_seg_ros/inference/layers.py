"""What a network can say about a pixel. A new class is a row here, and a folder of labels."""

from dataclasses import dataclass

CRACK, PAVEMENT = "crack", "pavement"
HALF_LEVEL = 128


@dataclass(frozen=True)
class Layer:
    """A region that a network may mark beside the cracks."""

    default_level: int
    """What stands in for it where weights, or a dataset, have no such layer."""


REGIONS = {PAVEMENT: Layer(default_level=255)}
"""By name, which is also that of the topic, the result folder and the label folder."""
