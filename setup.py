"""Builds with colcon and with pip."""

from glob import glob
from pathlib import Path

from setuptools import find_packages, setup

NAME = "crack_seg_ros"
SHARE = f"share/{NAME}"
REQUIREMENTS = Path(__file__).with_name("requirements.txt").read_text().splitlines()

setup(
    name=NAME,
    version="0.2.0",
    description="Pavement crack segmentation, tracking and surveys for ROS 2 robots",
    license="Apache-2.0",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={
        NAME: ["py.typed"],
        f"{NAME}.reports": ["web/*.*", "web/leaflet/*"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (SHARE, ["package.xml", "requirements.txt"]),
        *((f"{SHARE}/{d}", glob(f"{d}/*.*")) for d in ("config", "launch", "models", "recipes")),
    ],
    python_requires=">=3.10",
    install_requires=[line for line in REQUIREMENTS if not line.startswith("#")],
    extras_require={
        "train": ["onnx>=1.15", "torch>=2.5"],
        "cluster": ["distributed>=2024.1"],
        "test": ["pytest"],
    },
    entry_points={
        "console_scripts": [
            f"{command} = {NAME}.cli.entry_points:{command.replace('-', '_')}"
            for command in ("crack-seg", "crack_segmenter", "crack_recorder", "crack_player")
        ]
    },
)
