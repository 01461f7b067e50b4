"""The tiled picture of the ground: choosing views, registering them, and painting."""
