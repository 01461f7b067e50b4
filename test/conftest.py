"""Fixtures for all tests."""

import importlib.util
import os
from pathlib import Path

import pytest
from hypothesis import settings

from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.sources.bag import write_bag
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with the public photographs and the reference scorer."""
    folder = Path(os.environ.get("CRACK_SEG_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip("needs the public photographs (CRACK_SEG_SHARED)")
    return folder


@pytest.fixture(scope="session")
def reference_scorer(shared):
    spec = importlib.util.spec_from_file_location("score", shared / "tools" / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="session")
def segmenter():
    return Segmenter(SegmenterSettings(device="cpu"))


@pytest.fixture(scope="session")
def road():
    """One 640x480 BGR frame with a crack in it."""
    drive = SimulatedDrive(DriveSettings())
    return drive.renderer.render(drive.true_pose(1.5))


@pytest.fixture(scope="session")
def bag(tmp_path_factory):
    """A drive of 1.85 m at 15 Hz, over two cracks."""
    path = tmp_path_factory.mktemp("bags") / "drive"
    write_bag(SimulatedDrive(DriveSettings(frame_rate_hz=15, road_length_m=1.85), jpeg=True), path)
    return path
