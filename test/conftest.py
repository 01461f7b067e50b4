"""Fixtures for all tests."""

import dataclasses
import functools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.sources.bag import write_bag
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.support.geometry import moved, on_plane
from helpers import module_at
from roads import Road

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
    return module_at(shared / "tools" / "score.py")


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


@pytest.fixture(scope="session")
def outside_drives(shared, tmp_path_factory):
    """Writes a reference drive over three cracks, and returns the bag and the truth."""
    tool = module_at(shared / "tools" / "drives.py")
    tool.LENGTH_M = 5.7
    picture, truth = tool.road(seed=3, cracks=3)

    @functools.cache
    def write(case, **changes):
        drive, path = (
            dataclasses.replace(tool.CASES[case], **changes),
            tmp_path_factory.mktemp(case),
        )
        tool.write(path / "bag", picture, drive)
        rows = np.array(truth)
        rows[:, :2] = moved(on_plane(*drive.origin), rows[:, :2])
        return path / "bag", rows

    return write


@pytest.fixture(scope="session")
def pave(shared):
    """Makes a `roads.Road`."""
    return functools.partial(Road, module_at(shared / "tools" / "drives.py"))


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("needs chromium")
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens a file with no network, and fails the test if a script breaks or asks for one."""
    context, faults = browser.new_context(offline=True), []
    context.on("request", lambda r: r.url.startswith("http") and faults.append(r.url))

    def opened(path, width=1280):
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.set_viewport_size({"width": width, "height": 844})
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert not faults
