# With ROS sourced, these targets use that installation; otherwise they use ROS wheels.
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
BIN := $(VENV)/bin
# Test processes. ROS tests mostly wait, so there are more than two even on two cores.
JOBS := 4

.PHONY: demo test lint setup clean

# Run the node against the simulator, and draw the result.
demo:
	@tools/setup.sh $(VENV)
	@$(BIN)/python -m ssp_explorer.ros.demo $(ARGS)

# ROS installations register pytest plugins of their own, which break with other pytest versions.
# Without a bytecode cache, every node that a test starts would compile scipy again.
test: setup
	OPENBLAS_NUM_THREADS=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONDONTWRITEBYTECODE= \
	  $(BIN)/python -m pytest -p pytest_timeout -p xdist.plugin -n $(JOBS) --dist worksteal $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup:
	@tools/setup.sh $(VENV) --dev

clean:
	rm -rf .venv .venv-* build dist out *.egg-info
