"""The jobs of the nodes, done on files: every frame, in order, without ROS."""
