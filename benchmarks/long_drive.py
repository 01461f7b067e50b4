"""Whether a survey's time a frame and memory grow with the drive. It takes a few minutes.

Usage: python benchmarks/long_drive.py [METRES]
"""

import sys
import tempfile
import time
from pathlib import Path

import psutil

from crack_seg_ros.offline.survey import SurveySettings, survey_recording
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive

for metres in (20, float(sys.argv[1]) if sys.argv[1:] else 2000):
    drive = SimulatedDrive(DriveSettings(road_length_m=metres, frame_rate_hz=10, speed_m_s=1.2))
    with tempfile.TemporaryDirectory() as folder:
        start_s = time.process_time()
        survey, playback = survey_recording(drive, Path(folder), SurveySettings())
        frame_ms = 1e3 * (time.process_time() - start_s) / playback.frames
    true_count = len(drive.road.cracks_between(0, metres + 0.24))
    print(f"{metres:g} m: {len(survey.cracks)} cracks of {true_count},", end=" ")
    print(f"{frame_ms:.1f} ms of CPU a frame, {psutil.Process().memory_info().rss / 1e6:.0f} MB")
