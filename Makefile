# With ROS sourced, these targets use that installation; otherwise they use ROS wheels.
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
BIN := $(VENV)/bin

.PHONY: demo test lint setup clean

# Run the node against the simulator, and draw the result.
demo:
	@tools/setup.sh $(VENV)
	@$(BIN)/python -m ssp_explorer.ros.demo $(ARGS)

# ROS installations register pytest plugins of their own, which break with other pytest versions.
test: setup
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(BIN)/python -m pytest -p pytest_timeout $(ARGS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup:
	@tools/setup.sh $(VENV) --dev

clean:
	rm -rf .venv .venv-* build dist out *.egg-info
