"""What an install gets on boards that the tests do not run on."""

import ctypes
import logging
import sys

import pytest
from packaging.requirements import Requirement

from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.support.errors import CrackSegError
from helpers import REPOSITORY


@pytest.mark.parametrize(
    ("machine", "python", "name", "allowed", "refused"),
    [
        ("aarch64", "3.10", "numpy", ["1.26.4"], ["2.2.6"]),
        ("aarch64", "3.10", "onnxruntime", ["1.18.1"], ["1.19.2", "1.20.1", "1.23.2"]),
        ("aarch64", "3.12", "onnxruntime", ["1.27.0"], ["1.23.2"]),
        ("x86_64", "3.10", "numpy", ["1.21.5", "2.2.6"], []),
    ],
)
def test_a_jetson_gets_versions_that_run_on_it(machine, python, name, allowed, refused):
    lines = (REPOSITORY / "requirements.txt").read_text().splitlines()
    board = {"platform_machine": machine, "python_version": python}
    limits = [
        each.specifier
        for each in (Requirement(line) for line in lines if not line.startswith("#"))
        if each.name == name and (not each.marker or each.marker.evaluate(board))
    ]
    assert [v for v in allowed + refused if all(v in limit for limit in limits)] == allowed


@pytest.mark.parametrize("failure", ["ImportError", "OSError", "AttributeError"])
def test_a_torch_that_does_not_load_costs_one_line(failure, tmp_path, monkeypatch, caplog):
    (tmp_path / "torch.py").write_text(f"raise {failure}('libcudnn.so.9 is missing\\nMore.')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    load = ctypes.CDLL
    monkeypatch.setattr(ctypes, "CDLL", lambda name, **_: load(None if "cuda" in name else name))
    with caplog.at_level(logging.INFO):
        assert Segmenter(SegmenterSettings(device="auto")).runtime.description.startswith("cpu")
    reason = "no usable GPU: torch does not load: libcudnn.so.9 is missing"
    assert caplog.messages == [f"using the CPU: {reason}"]
    with pytest.raises(CrackSegError, match=f"{reason}$"):
        Segmenter(SegmenterSettings(device="cuda"))
