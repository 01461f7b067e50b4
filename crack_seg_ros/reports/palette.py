"""The colours of each layer, in the page and in QGIS. The empty key is for all other values."""

PALETTE = {
    "cracks": {"low": "#00c8f0", "medium": "#8a4dff", "high": "#ff1fa8"},
    "sections": {
        "good": "#2b9662",
        "fair": "#eec22e",
        "poor": "#e8761a",
        "very poor": "#b81d2d",
        "": "#8b95a1",
    },
    "seen": {"judged": "#c9d3de", "not pavement": "#b9cfa5", "": "#26303b"},
    "route": {"": "#1659b7"},
}
