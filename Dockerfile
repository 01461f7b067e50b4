ARG ROS_DISTRO=jazzy
FROM ros:${ROS_DISTRO}-ros-base

RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv ros-${ROS_DISTRO}-vision-msgs \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/crack_seg
ENV PATH=/opt/crack_seg/env/bin:$PATH
COPY requirements.txt .
RUN python3 -m venv --system-site-packages env \
    && env/bin/pip install --no-cache-dir --ignore-installed -r requirements.txt

COPY . src/crack_seg_ros
RUN . /opt/ros/${ROS_DISTRO}/setup.sh \
    && python3 -m colcon build --base-paths src \
    && ln -s "$PWD/install/crack_seg_ros/lib/crack_seg_ros/crack-seg" env/bin/

# Any user may run it, and ROS wants a home for its logs.
ENV HOME=/tmp
WORKDIR /data
# On SIGTERM, ros2 launch would not wait for the nodes to finish their files.
STOPSIGNAL SIGINT
ENTRYPOINT ["/ros_entrypoint.sh", "bash", "-c", \
    "source /opt/crack_seg/install/local_setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "crack_seg_ros", "robot.launch.py"]
