"""Thin nodes over the core. Only this package imports ROS."""
