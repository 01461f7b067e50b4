import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from crack_seg_ros.ground.calibration import Calibration, camera_info_topic, camera_of
from crack_seg_ros.ground.camera import Camera, mounted
from crack_seg_ros.ground.earth import Earth, Fix, metres_per_degree
from crack_seg_ros.ground.locator import Locator
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.ground.transforms import TransformTree
from crack_seg_ros.ground.view import View
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import moved, planar, quaternion_xyzw, rigid, touching_groups

SIZE = (640, 480)
MATRIX = np.array([[600, 0, 319.5], [0, 600, 239.5], [0, 0, 1.0]])
PINHOLE = Camera(SIZE, MATRIX, np.zeros(5))


@pytest.mark.parametrize("fisheye", [False, True])
@pytest.mark.parametrize("pitch_deg", [90, 45])
def test_pixels_land_where_opencv_projects_them_from(fisheye, pitch_deg):
    distortion = np.array([0.1, -0.05, 0.01, 0.002] if fisheye else [-0.3, 0.1, 0.002, -0.001, 0])
    mount = mounted(0.3, 0.1, 0.6, pitch_deg, 20)
    view = View(Camera(SIZE, MATRIX, distortion, fisheye), mount)
    pixels = np.array([[0, 0], [639, 479], [320, 240], [10, 400.0]])
    ground = np.column_stack([view.to_ground((pixels + 0.5) / SIZE), np.zeros(4), np.ones(4)])
    in_camera = np.linalg.solve(mount, ground.T).T[:, None, :3].copy()
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    again = project(in_camera, np.zeros(3), np.zeros(3), MATRIX, distortion)[0]
    np.testing.assert_allclose(again.reshape(-1, 2), pixels, atol=0.05)
    grid_px = np.argwhere(view.grid_in_view)[::500]
    there_and_back = view.to_ground(view.grid_shares[tuple(grid_px.T)].astype(float))
    np.testing.assert_allclose(
        there_and_back, moved(view.base_from_grid, grid_px[:, ::-1]), atol=1e-3
    )


def test_the_top_of_the_picture_is_ahead_and_its_left_is_left():
    view = View(PINHOLE, mounted(0, 0, 0.6, 90, 0))
    np.testing.assert_allclose(
        view.to_ground(np.array([[220, 40]]) / SIZE), [[0.2, 0.1]], atol=1e-6
    )
    assert view.pixel_m(SIZE) == pytest.approx(0.001, rel=1e-3)


def test_pixels_near_or_above_the_horizon_are_left_out():
    view = View(PINHOLE, mounted(0, 0, 1, 15, 0))
    hits = view.to_ground(np.array([[320, 0], [320, 150], [320, 400.0]]) / SIZE)
    assert np.isnan(hits[:, 0]).tolist() == [True, True, False]
    assert 2 < np.hypot(*view.outline_m.T).max() <= 1 / np.tan(np.radians(15))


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
    tree.add_odometry(messages.odometry(-(10**9), planar(0, 0, 0)), "base_link")  # A clock step.
    assert tree.lookup("odom", "camera", 200) is None
    np.testing.assert_allclose(tree.lookup("camera", "base_link", 200), planar(-1, 0, 0))


def test_the_locator_says_what_it_lacks():
    locator = Locator(GroundSettings())

    def view(frame_wh=SIZE):
        return locator.shot("camera", 5).view_of(frame_wh)

    def mount(pose):
        locator.receive("TF_STATIC", messages.tf(0, "base_link", "camera", pose))

    assert "no camera info" in view().text
    for matrix, why in (
        (0 * MATRIX, "not calibrated"),
        (np.eye(3), "K does not fit"),
        (MATRIX, "no TF"),
    ):
        locator.receive("CAMERA_INFO", messages.camera_info(5, Camera(SIZE, matrix, np.zeros(5))))
        assert why in view().text
    assert "640x480, not 1280x720" in view((1280, 720)).text
    assert "no poses" in locator.shot("camera", 5).problems[0].text
    mount(mounted(0, 0, -0.6, 90, 0))
    assert "does not look at the ground" in view().text
    mount(mounted(0, 0, 0.6, 90, 0))
    assert view((320, 240)).pixel_m((320, 240)) == pytest.approx(0.002, rel=1e-3)


def test_a_rectified_image_is_not_undistorted_again():
    info = messages.camera_info(5, Camera(SIZE, MATRIX, np.array([-0.3, 0.1, 0, 0, 0])))
    camera, corner = camera_of(Calibration.from_info(info), SIZE, rectified=True), np.zeros((1, 2))
    np.testing.assert_allclose(camera.rays(corner), PINHOLE.rays(corner))


CALIBRATION_FILE = """image_width: 640
image_height: 480
camera_matrix: {rows: 3, cols: 3, data: [600, 0, 319.5, 0, 600, 239.5, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
"""


def test_a_file_or_a_field_of_view_stands_in_for_camera_info(tmp_path):
    (path := tmp_path / "camera.yaml").write_text(CALIBRATION_FILE)
    for given_as in ({"camera_info_file": str(path)}, {"camera_fov_deg": 56.145}):
        locator = Locator(GroundSettings(camera_height_m=0.6, **given_as))
        locator.receive(
            "CAMERA_INFO", messages.camera_info(5, Camera(SIZE, np.eye(3), np.zeros(5)))
        )
        view = locator.shot("camera", 5).view_of(SIZE)
        np.testing.assert_allclose(view.camera.matrix, MATRIX, atol=0.01)
    for wrong in ("", "[", CALIBRATION_FILE[17:], CALIBRATION_FILE.replace("319.5, ", "")):
        path.write_text(wrong)
        with pytest.raises(CrackSegError, match="is no ROS calibration"):
            Calibration.from_file(path)


@pytest.mark.parametrize("topic", ["/cam/image_raw", "/cam/image_raw/compressed"])
def test_camera_info_is_beside_the_image(topic):
    assert camera_info_topic(topic) == "/cam/camera_info"


def test_the_route_is_turned_to_fit_its_fixes():
    np.testing.assert_allclose(metres_per_degree(45), (78_847, 111_132), atol=1)
    # Odometry's x points north here, so its y points west.
    fixes = [Fix(0, x, 0, 8, 45 + x / 111_132, 0.02) for x in range(10)]
    fixes += [Fix(0, 4.5, 0, 8.3, 45, 0.02), Fix(0, 5.5, 0, 8.0004, 45, 50.0)]  # Wild, and vague.
    placed = Earth(fixes).place(np.array([[5.0, 2.0], [500, 0]]))
    assert (
        placed.north_known[0] and placed.uncertainty_m[0] < 0.1 and np.isnan(placed.lon_lat[1, 0])
    )
    np.testing.assert_allclose(
        placed.lon_lat[0], [8 - 2 / 78_847, 45 + 5 / 111_132], atol=1e-8, rtol=0
    )
    alone = Earth(fixes[:1]).place(np.array([[0.0, 2.0]]))
    assert not alone.north_known[0] and alone.uncertainty_m[0] == pytest.approx(2, abs=0.01)


def test_each_stretch_of_a_bent_route_is_placed_by_the_fixes_near_it():
    along_m = np.arange(0, 300, 0.5)
    bent = np.cumsum(0.5 * np.exp(0.002j * along_m))  # Odometry that turns 34 degrees in all.
    fixes = [
        Fix(0, z.real, z.imag, 8, 45 + m / 111_132, 0.05)
        for z, m in zip(bent, along_m, strict=True)
    ]
    placed = Earth(fixes).place(np.column_stack([bent.real, bent.imag]))
    east_north_m = (placed.lon_lat - (8, 45)) * metres_per_degree(45)
    assert abs(east_north_m - np.column_stack([0 * along_m, along_m])).max() < 0.25


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_groups_are_the_connected_components(pairs):
    pairs = np.array(pairs, int).reshape(-1, 2)
    expected = connected_components(
        coo_matrix((np.ones(len(pairs)), tuple(pairs.T)), (30, 30)), False
    )[1]
    assert (np.unique(touching_groups(30, pairs), return_inverse=True)[1] == expected).all()
