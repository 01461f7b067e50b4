# Every parameter at its default. Copy this file, keep the lines that you change, and launch with
# params_file:=<your copy>. docs/reference.md gives the ranges.

/**/crack_segmenter:
  ros__parameters:
    # Raw or compressed images; if it is absent, its /compressed is used.
    image_topic: "camera/image_raw"
    # A shipped model's name, or a path to weights.
    model: "crack_swift"
    # Where to infer; auto takes a GPU that works.
    device: "auto"
    # The library that infers on the CPU; auto takes the faster.
    cpu_runtime: "auto"
    # Probability from which a pixel is crack; 0 takes the model's own.
    threshold: 0.0
    # Larger frames are scaled down for the network; 0 means never.
    max_inference_pixels: 518400
    # CPU threads for the network; 0 takes one a core, up to 4.
    threads: 0
    # Tint of cracks.
    overlay_colour: "red"
    # Strength of the tint.
    overlay_opacity: 0.6
    # Draw each tracked crack's box and id.
    overlay_boxes: true
    # Smaller specks, at the network's size, start no crack.
    min_crack_area_px: 80
    # Without a map: frames that must show a crack before it counts.
    confirm_frames: 3
    # Frames without a crack before it is given up.
    lost_frames: 10
    # The limits of the width classes.
    width_scheme: "astm"
    # A picture, white where the camera sees the robot itself.
    ignore_mask: ""
    # Only this width along the route is surveyed; 0 is all pavement in view.
    corridor_width_m: 0.0
    # The fixed frame that cracks are mapped in.
    world_frame: "odom"
    # The robot's frame; the ground is level in it.
    base_frame: "base_link"
    # Odometry to take poses from; empty takes TF, or finds a topic.
    odom_topic: ""
    # GNSS fixes; empty finds the topic that moves with the robot.
    fix_topic: ""
    # Height of the ground in the base frame; 0 takes base_footprint's.
    ground_z_m: 0.0
    # Without TF: the camera's height over the ground; 0 means unknown.
    camera_height_m: 0.0
    # Without TF: its tilt below the horizon; 90 is straight down.
    camera_pitch_deg: 90.0
    # Without TF: its turn to the left.
    camera_yaw_deg: 0.0
    # Without TF: how far ahead of the base it is.
    camera_x_m: 0.0
    # Without TF: how far to the left it is.
    camera_y_m: 0.0
    # In place of camera_info: the horizontal field of view; 0 means unknown.
    camera_fov_deg: 0.0
    # In place of camera_info: a ROS calibration file (YAML).
    camera_info_file: ""
    # The images are rectified, though their topic is not named image_rect.
    image_rectified: false
    # Of the compressed overlay.
    overlay_jpeg_quality: 80
    # Most frames a second, to leave the robot some CPU; 0 is no limit.
    max_rate_hz: 0.0
    # Folder to write a survey in; empty writes none.
    survey_dir: ""
    # How long cracks wait for a pose that is later than usual; masks never do.
    pose_wait_s: 0.15
    # Silence after which the node warns, and finishes its open cracks.
    camera_timeout_s: 3.0
    # Configure and activate without a lifecycle manager.
    autostart: true

/**/crack_recorder:
  ros__parameters:
    # Travel from one candidate to the next; without odometry, one view.
    spacing_m: 0.5
    # A frame is kept if this share of its possible crack pixels is unsure.
    min_uncertainty: 0.6
    # Share of the other candidates kept, cracked or not.
    random_share: 0.2
    # Largest size of the dataset; 0 is no limit.
    quota_mb: 0
    # Disk space that recording leaves free.
    min_free_mb: 500
    # The dataset's folder; an existing one grows.
    dataset_dir: "crack_dataset"

/**/crack_player:
  ros__parameters:
    # Of the simulated camera, and of a folder.
    frame_rate_hz: 30.0
    # Simulation: how far to drive; 0 is endless.
    road_length_m: 0.0
    # Simulation: the robot's speed.
    speed_m_s: 0.5
    # Simulation: camera tilt; 90 is straight down.
    pitch_deg: 90.0
    # Simulation: error in distance as a share, and in heading in rad/m.
    odometry_drift: 0.0
    # Simulation: which road.
    seed: 0
    # A bag, video, image or folder of images; empty is the simulated road.
    source: ""
    # The image topic to play, if a bag has several cameras.
    bag_topic: ""
    # Speed of play; 2 is twice as fast.
    rate: 1.0
    # Start again at the end.
    loop: false
    # Publish /clock, for nodes with use_sim_time.
    clock: false
    # How long each photograph is shown, so that its cracks are confirmed; 0 is one frame.
    photo_hold_s: 0.3
    # Start only when a node listens to the images.
    wait_for_subscriber: true
