"""Jobs on this machine's cores and on a cluster."""

import shutil
import subprocess
from contextlib import suppress

import psutil
import pytest

from cluster import cluster, kill_at_work, wait_for
from crack_seg_ros.survey.survey import Survey
from helpers import COMMAND, crack_seg
from roads import cracks_along


def cracks_in(folder):
    with Survey.open(folder) as survey:
        return survey.found


@pytest.fixture(scope="module")
def bags(pave, tmp_path_factory):
    street, folder = pave(4, 6.5, cracks_along(6.5)), tmp_path_factory.mktemp("bags")
    return [
        street.drive(folder / f"drive{n}", street.lane(n, n + 1.8), origin=(n, -n, n))
        for n in range(4)
    ]


@pytest.fixture(scope="module")
def expected(bags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert "4 cracks" in crack_seg("survey", *bags, "--output", folder, "--threads", 1)
    return cracks_in(folder)


def test_a_cluster_gives_the_same_though_a_worker_is_killed(bags, expected, tmp_path):
    with cluster(tmp_path) as (address, workers):
        options = "--output", tmp_path / "site", "--scheduler", address
        with subprocess.Popen([*COMMAND, "survey", *reversed(bags), *options]) as command:
            kill_at_work(lambda: workers)
    assert command.returncode == 0
    assert cracks_in(tmp_path / "site") == expected


def test_local_jobs_use_no_port_outlive_a_worker_and_resume(bags, expected, tmp_path):
    arguments = "survey", *bags, "--output", tmp_path, "--threads", "2"

    def done():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("drives/[!.]*/survey.db")}

    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    with psutil.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as command:
        kill_at_work(command.children)
        before, workers = wait_for(done), command.children()
        assert not any(process.net_connections() for process in (command, *workers))
        command.kill()
        wait_for(lambda: all(map(has_ended, workers)))
        assert "a worker was lost" in command.stderr.read()
    crack_seg(*arguments)
    assert cracks_in(tmp_path) == expected
    assert before.items() <= done().items() and not list(tmp_path.glob("drives/.partial*"))


def test_an_unreadable_source_costs_only_itself_until_it_is_mended(bags, tmp_path):
    (broken := tmp_path / "drive1").mkdir()
    (broken / "drive1.db3").write_bytes(b"not a bag")
    arguments = "survey", bags[0], broken, "--output", tmp_path / "site"
    assert "drive1.db3" in crack_seg(*arguments, status=1)
    with Survey.open(tmp_path / "site") as survey:
        assert len(survey.cracks) == 2 and not survey.facts.is_complete
        assert "drive1.db3" in survey.problems[0].text
    shutil.rmtree(broken)
    shutil.copytree(bags[1], broken)
    assert "INCOMPLETE" not in crack_seg(*arguments, "--threads", 1)
