PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint setup

demo: $(VENV)/.runtime
	$(BIN)/python -m crack_seg_ros.ros.demo

test: setup
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/python -m pytest -p xdist -n 2 --dist loadfile

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: $(VENV)/.development

# A sourced ROS 2 brings rclpy, and needs the system's packages beside it; otherwise use the wheels.
# Ours are all installed afresh, because the system's SciPy would not load under pip's NumPy.
$(VENV)/.runtime: setup.py requirements.txt requirements-ros.txt
	if $(PYTHON) -c 'import rclpy' 2>/dev/null && [ -n "$$ROS_DISTRO" ]; then \
		$(PYTHON) -m venv --system-site-packages $(VENV) && \
		$(BIN)/pip install --quiet --ignore-installed -r requirements.txt; \
	else \
		$(PYTHON) -m venv $(VENV) && $(BIN)/pip install --quiet -r requirements-ros.txt; \
	fi
	$(BIN)/pip install --quiet --editable .
	touch $@

$(VENV)/.development: $(VENV)/.runtime requirements-dev.txt constraints-dev.txt
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@
