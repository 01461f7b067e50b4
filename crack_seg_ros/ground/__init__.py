"""Where a pixel lies on the road: the camera, its pose, and the Earth."""
