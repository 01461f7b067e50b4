"""What the launch files share. It imports nothing heavy: cv2 here would break rviz's Qt."""
