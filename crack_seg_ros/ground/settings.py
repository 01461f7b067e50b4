"""The settings that say where the camera and the ground are."""

from dataclasses import dataclass

from crack_seg_ros.support.settings import Settings, setting


@dataclass(frozen=True)
class PoseSettings(Settings):
    world_frame: str = setting("odom", "The fixed frame that cracks are mapped in.")
    base_frame: str = setting("base_link", "The robot's frame; the ground is level in it.")
    odom_topic: str = setting("", "Odometry to take poses from; empty takes TF, or finds a topic.")
    fix_topic: str = setting("", "GNSS fixes; empty finds the topic that moves with the robot.")


@dataclass(frozen=True)
class GroundSettings(PoseSettings):
    ground_z_m: float = setting(
        0.0, "Height of the ground in the base frame; 0 takes base_footprint's.", (-100, 100)
    )
    camera_height_m: float = setting(
        0.0, "Without TF: the camera's height over the ground; 0 means unknown.", (0, 1000)
    )
    camera_pitch_deg: float = setting(
        90.0, "Without TF: its tilt below the horizon; 90 is straight down.", (0, 180)
    )
    camera_yaw_deg: float = setting(0.0, "Without TF: its turn to the left.", (-180, 180))
    camera_x_m: float = setting(0.0, "Without TF: how far ahead of the base it is.", (-100, 100))
    camera_y_m: float = setting(0.0, "Without TF: how far to the left it is.", (-100, 100))
    camera_fov_deg: float = setting(
        0.0, "In place of camera_info: the horizontal field of view; 0 means unknown.", (0, 140)
    )
    camera_info_file: str = setting("", "In place of camera_info: a ROS calibration file (YAML).")
    image_rectified: bool = setting(
        False, "The images are rectified, though their topic is not named image_rect."
    )
