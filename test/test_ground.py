import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crack_seg_ros.ground.camera import Camera, mounted
from crack_seg_ros.ground.earth import metres_per_degree, to_lon_lat
from crack_seg_ros.ground.locator import GroundSettings, Locator, camera_info_topic
from crack_seg_ros.ground.transforms import TransformTree
from crack_seg_ros.ground.view import View
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.support.geometry import planar, quaternion_xyzw, rigid

SIZE = (640, 480)
MATRIX = np.array([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1.0]])
PINHOLE = Camera(SIZE, MATRIX, np.zeros(5))


@pytest.mark.parametrize("fisheye", [False, True])
@pytest.mark.parametrize("pitch_deg", [90, 45])
def test_pixels_land_where_opencv_projects_them_from(fisheye, pitch_deg):
    distortion = np.array([0.1, -0.05, 0.01, 0.002] if fisheye else [-0.3, 0.1, 0.002, -0.001, 0])
    base, mount = planar(10, -4, 2.0, 0.3), mounted(0.3, 0.1, 0.6, pitch_deg, 20)
    view = View(Camera(SIZE, MATRIX, distortion, fisheye), SIZE, base, mount, ground_z_m=-0.1)
    pixels = np.array([[0, 0], [639, 479], [320, 240], [10, 400.0]])
    world = np.column_stack([view.to_world(pixels), np.full(4, 0.2), np.ones(4)])
    in_camera = np.linalg.solve(base @ mount, world.T).T[:, None, :3].copy()
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    again = project(in_camera, np.zeros(3), np.zeros(3), MATRIX, distortion)[0]
    np.testing.assert_allclose(again.reshape(-1, 2), pixels, atol=0.05)


def test_the_top_of_the_picture_is_ahead_and_its_left_is_left():
    view = View(PINHOLE, SIZE, np.eye(4), mounted(0, 0, 0.6, 90, 0))
    np.testing.assert_allclose(view.to_world(np.array([[219.5, 39.5]])), [[0.2, 0.1]], atol=1e-6)
    assert view.pixel_m == pytest.approx(0.001, rel=1e-3)


def test_pixels_near_or_above_the_horizon_are_left_out():
    view = View(PINHOLE, SIZE, np.eye(4), mounted(0, 0, 1, 15, 0))
    hits = view.to_world(np.array([[320, 0], [320, 150], [320, 400.0]]))
    assert np.isnan(hits[:, 0]).tolist() == [True, True, False]
    assert 3.5 < np.hypot(*view.outline_m.T).max() <= 1 / np.tan(np.radians(15))


@given(
    st.lists(st.floats(-1, 1), min_size=4, max_size=4).filter(lambda q: np.hypot.reduce(q) > 0.1)
)
def test_rotations_survive_the_trip_through_a_matrix(quaternion):
    matrix = rigid((1, 2, 3), quaternion)
    np.testing.assert_allclose(rigid((1, 2, 3), quaternion_xyzw(matrix)), matrix, atol=1e-4)


def test_the_tree_interpolates_the_short_way_round_and_never_extrapolates():
    tree = TransformTree()
    tree.add_tf(messages.tf(0, "base_link", "/camera", planar(1, 0, 0)), static=True)
    tree.add_odometry(messages.odometry(300, planar(2, 0, -3.0)), "base_link")
    tree.add_odometry(messages.odometry(100, planar(0, 0, 3.0)), "base_link")
    np.testing.assert_allclose(tree.lookup("odom", "camera", 200), planar(0, 0, np.pi), atol=1e-9)
    assert tree.lookup("odom", "camera", 99) is None and tree.lookup("odom", "camera", 301) is None
    assert tree.lookup("odom", "elsewhere", 200) is None
    tree.clear()
    assert tree.lookup("odom", "camera", 200) is None
    np.testing.assert_allclose(tree.lookup("camera", "base_link", 200), planar(-1, 0, 0))


def test_the_locator_says_what_it_lacks():
    tree = TransformTree()
    locator = Locator(GroundSettings(), [tree])
    assert "no camera info" in locator.locate("camera", 5, SIZE)
    locator.set_camera_info(messages.camera_info(5, Camera(SIZE, 0 * MATRIX, np.zeros(5))))
    assert "not calibrated" in locator.locate("camera", 5, SIZE)
    locator.set_camera_info(messages.camera_info(5, PINHOLE))
    assert "640x480, not 1280x720" in locator.locate("camera", 5, (1280, 720))
    assert "no TF or odometry" in locator.locate("camera", 5, SIZE)
    tree.add_odometry(messages.odometry(5, np.eye(4)), "base_link")
    assert "camera_height_m" in locator.locate("camera", 5, SIZE)
    tree.add_tf(messages.tf(0, "base_link", "camera", planar(0, 0, 0, 0.6)), static=True)
    assert "optical frame" in locator.locate("camera", 5, SIZE)
    tree.add_tf(messages.tf(0, "base_link", "camera", mounted(0, 0, 0.6, 90, 0)), static=True)
    assert locator.locate("camera", 5, (320, 240)).pixel_m == pytest.approx(0.002, rel=1e-3)


def test_a_rectified_image_is_not_undistorted_again():
    info = messages.camera_info(5, Camera(SIZE, MATRIX, np.array([-0.3, 0.1, 0, 0, 0])))
    corner = np.zeros((1, 2))
    rays = Camera.from_info(info, rectified=True).rays(corner, SIZE)
    np.testing.assert_allclose(rays, PINHOLE.rays(corner, SIZE))


@pytest.mark.parametrize("topic", ["/cam/image_raw", "/cam/image_raw/compressed"])
def test_camera_info_is_beside_the_image(topic):
    assert camera_info_topic(topic) == "/cam/camera_info"


def test_the_route_is_turned_to_fit_its_fixes():
    np.testing.assert_allclose(metres_per_degree(45), (78_847, 111_132), atol=1)
    # Odometry's x points north here, so its y points west.
    fixes = np.array([(x, 0, 8, 45 + x / 111_132) for x in range(10)])
    lon_lat, north_known = to_lon_lat(np.array([[5.0, 2.0]]), fixes)
    assert north_known
    np.testing.assert_allclose(lon_lat, [[8 - 2 / 78_847, 45 + 5 / 111_132]], atol=1e-8, rtol=0)
    assert not to_lon_lat(np.array([[0.0, 2.0]]), fixes[:1])[1]
    assert to_lon_lat(np.array([[500.0, 0.0]]), fixes) is None
