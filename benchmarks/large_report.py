"""What it costs to draw a survey's files and to use its page, at 20 m, 2 km and 20 km.

The roads are made up: 2.5 m wide at 1 cm a cell, with a crack a metre. It needs Chromium.
Usage: PYTHONPATH=test python benchmarks/large_report.py [METRES...]
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from crack_seg_ros.reports.drawing import draw
from crack_seg_ros.survey.survey import Survey
from made_up import scattered, stored

ACTIONS = {
    "sort": lambda page: page.get_by_role("button", name="Width (mm)").click(),
    "filter": lambda page: page.select_option("#filters [name=width]", "low"),
    "show a crack": lambda page: page.locator("#cracks tbody button").first.click(),
}


def drawing_s(folder):
    """Return the CPU time of the tables and the page, and that of the GIS files."""
    start_s = time.process_time()
    with Survey.open(folder) as survey:
        draw(survey, gis=False)
        page_s = time.process_time()
        draw(survey)
    return page_s - start_s, time.process_time() - page_s


def using_ms(path):
    """Return the CPU time of the page's main thread, for each thing that a reader does."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session, spent_ms = page.context.new_cdp_session(page), {}
        session.send("Performance.enable", {"timeDomain": "threadTicks"})
        for name, act in ({"open": lambda page: page.goto(path.as_uri())} | ACTIONS).items():
            act(page)
            page.wait_for_timeout(1000)
            metrics = {
                m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]
            }
            spent_ms[name] = round(1000 * metrics["TaskDuration"]) - sum(spent_ms.values())
    return spent_ms


if __name__ == "__main__":
    for length_m in map(int, sys.argv[1:] or (20, 2000, 20_000)):
        with tempfile.TemporaryDirectory() as name:
            folder = stored(Path(name), length_m, scattered(length_m))
            page_s, gis_s = drawing_s(folder)
            path = folder / "report.html"
            print(
                f"{length_m} m: page and tables {page_s:.1f} s, GIS files {gis_s:.1f} s; "
                f"{path.stat().st_size / 1e6:.1f} MB; in ms, {using_ms(path)}",
                flush=True,
            )
