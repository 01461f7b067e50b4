"""Pictures: decoding, ROS encodings and drawing."""
