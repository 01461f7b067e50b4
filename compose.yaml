services:
  crack_seg:
    build:
      context: .
      args:
        ROS_DISTRO: ${ROS_DISTRO:-jazzy}
    command:
      - ros2
      - launch
      - crack_seg_ros
      - robot.launch.py
      - image_topic:=${IMAGE_TOPIC:-/camera/image_raw}
      - survey_dir:=surveys
    # Frames come by shared memory, which takes the host's /dev/shm and the camera driver's user.
    network_mode: host
    ipc: host
    user: ${CAMERA_USER:-1000:1000}
    environment:
      - ROS_DOMAIN_ID
      - ROS_AUTOMATIC_DISCOVERY_RANGE
      - ROS_LOCALHOST_ONLY
    volumes:
      - ${DATA_DIR:-.}:/data
    restart: unless-stopped
    stop_grace_period: 1m
