"""No request, parameter or exception ends a node, or leaves it at OK while it does nothing."""

import json
import shutil
import signal
import threading

import pytest

pytest.importorskip("rclpy", reason="needs ROS 2")

from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.msg import Parameter, ParameterValue
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from std_srvs.srv import Trigger

from crack_seg_ros.inference.weights import shipped_models
from crack_seg_ros.ros import qos
from crack_seg_ros.ros.harness import wait_until
from crack_seg_ros.support import worker
from rig import image_of

# The design of managed nodes: in each state, where each transition's id leads.
LIFECYCLE = {
    "unconfigured": {1: "inactive"},
    "inactive": {3: "active", 2: "unconfigured"},
    "active": {4: "inactive", 7: "finalized"},
    "finalized": {},
}
SHUTDOWNS = {"unconfigured": 5, "inactive": 6}


def change(rig, number):
    request = {"transition": Transition(id=number)}
    return rig.call(ChangeState, "crack_segmenter/change_state", **request).success


def state(rig):
    return rig.call(GetState, "crack_segmenter/get_state").current_state.label


def test_every_transition_in_every_state_is_answered_and_the_state_is_true(rig, road):
    rig.start("crack_segmenter", autostart=False)
    for step in (1, 3, 4, 3, 7, None):
        before = state(rig)
        for wrong in {*range(9), 10, 99} - {*LIFECYCLE[before], SHUTDOWNS.get(before)}:
            assert not change(rig, wrong)
        assert state(rig) == before
        if before == "active":
            assert rig.mask_of(image_of(road)).any()
        elif before == "finalized":
            rig.wait_for_status(DiagnosticStatus.WARN, "not active")
            refusal = rig.call(Trigger, "crack_segmenter/new_survey")
            assert not refusal.success and refusal.message == "the node is not active"
        if step:
            assert change(rig, step) and state(rig) == LIFECYCLE[before][step]


def test_deactivating_without_the_surveys_disk_stops_and_says_so(rig, road, tmp_path):
    disk = tmp_path / "disk"
    rig.start("crack_segmenter", survey_dir=disk / "survey", camera_height_m=0.6)
    player = rig.start("crack_player", frame_rate_hz=10)
    wait_until(lambda: rig.events, "an event")
    player.stop()
    shutil.rmtree(disk)
    disk.touch()
    assert change(rig, Transition.TRANSITION_DEACTIVATE) and state(rig) == "inactive"
    rig.wait_for_status(DiagnosticStatus.ERROR, "")
    assert not change(rig, Transition.TRANSITION_ACTIVATE) and state(rig) == "inactive"
    assert not rig.node.count_subscribers(f"{rig.namespace}/odom")
    disk.unlink()
    assert change(rig, Transition.TRANSITION_ACTIVATE) and rig.mask_of(image_of(road)).any()


def test_no_value_of_a_parameter_ends_or_stalls_the_node(running, road, tmp_path):
    running.open_camera()
    for model in ("~models/x.safetensors", "", "x" * 5000, "/dev/zero", str(tmp_path), ["a"], None):
        result = running.set("model", model)
        assert not result.successful and "Error:" not in result.reason
    for value in (float("nan"), float("inf"), [1.0], True):
        assert not running.set("max_rate_hz", value).successful
    untyped = Parameter(name="threshold", value=ParameterValue(type=42))
    service = "crack_segmenter/set_parameters_atomically"
    answer = running.call(SetParametersAtomically, service, parameters=[untyped])
    assert not answer.result.successful
    assert running.set("max_rate_hz", 1e-320).successful
    running.mask_of(image_of(road))
    running.wait_for_status(DiagnosticStatus.WARN, "max_rate_hz")
    assert running.set("max_rate_hz", 0).successful
    assert running.mask_of(image_of(road)).any()


def test_it_outlives_a_hangup_under_nohup_and_exits_cleanly_after_swapping_models(rig, road):
    node, frame = rig.start("crack_segmenter", prefix=["nohup"]), image_of(road[:240, :320])
    models = rig.collect(String, "crack/model", qos.LATCHED)
    for model in (*shipped_models(), "rha_net_lite", "crack_swift"):  # Off OpenVINO, at last.
        rig.send(frame)
        assert rig.set("model", model).successful
        rig.mask_of(frame)
        node.process.send_signal(signal.SIGHUP)
    assert len({json.loads(each.data)["sha256"] for each in models}) == len(shipped_models())
    rig.send(frame)
    assert node.stop() == 0


def test_simulated_time_is_followed_though_it_wakes_nothing(running, road):
    running.open_camera()
    clock = running.node.create_publisher(Clock, "/clock", 1)
    assert running.set("use_sim_time", True).successful

    def delay_ms():
        clock.publish(Clock(clock=Time(nanoseconds=7_040_000_000).to_msg()))
        for _ in range(60):  # The figure is a median.
            running.mask_of(image_of(road[:32, :32]), 7_000_000_000)
        return running.status()["delay_ms"]

    wait_until(lambda: delay_ms() == "40.0", "the delay on the simulated clock")
    assert running.set("use_sim_time", False).successful
    running.node.destroy_publisher(clock)


def test_a_worker_owns_up_to_a_failed_job_and_to_one_that_never_ends(monkeypatch):
    monkeypatch.setattr(worker, "STUCK_S", 1.0)
    release = threading.Event()
    subject = worker.Worker("cannot work", lambda job: job(), 2)
    subject.put(lambda: {}["key"])
    subject.put(release.wait)
    wait_until(lambda: subject.problem == "cannot work: KeyError: 'key'", "the failure")
    wait_until(lambda: "stuck" in subject.problem, "the hang")
    release.set()
    subject.stop(drain=True)
