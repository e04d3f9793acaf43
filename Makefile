# With ROS sourced, these targets use that installation; otherwise they use ROS wheels.
VENV := .venv$(if $(ROS_DISTRO),-$(ROS_DISTRO))
BIN := $(VENV)/bin
# Test processes. ROS tests mostly wait, so there are more than two even on two cores.
JOBS := 5
# ROS installations register pytest plugins of their own, which break with other pytest versions.
# Without a bytecode cache, every node that a test starts would compile scipy again.
PYTEST = OPENBLAS_NUM_THREADS=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONDONTWRITEBYTECODE= \
  $(BIN)/python -m pytest -p pytest_timeout

.PHONY: benchmark demo test test-gazebo test-kilted lint setup clean

# Run the node against the simulator, and draw the result.
demo:
	@tools/setup.sh $(VENV)
	@$(BIN)/python -m ssp_explorer.ros.demo $(ARGS)

test: setup
	$(PYTEST) -p xdist.plugin -n $(JOBS) --dist worksteal $(ARGS)

# The node explores the world in gazebo/. Installs Gazebo with micromamba the first time.
test-gazebo: setup
	@tools/setup_gazebo.sh $(VENV)
	$(PYTEST) -o pythonpath=". test test/ros" -s test/gazebo $(ARGS)

# One short mission on the wheels of ROS 2 Kilted, in an environment of their own.
test-kilted: BIN := .venv-kilted-wheels/bin
test-kilted:
	$(if $(ROS_DISTRO),$(error The wheels cannot be used with ROS $(ROS_DISTRO) sourced))
	@tools/setup_kilted.sh .venv-kilted-wheels
	$(PYTEST) -p no:cacheprovider test/ros/test_node_survey.py $(ARGS)

# Time the API beside its peers, each command, and the node.
benchmark: setup
	$(BIN)/python -m pip install --quiet --editable '.[benchmark]'
	$(BIN)/python -m benchmarks

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup:
	@tools/setup.sh $(VENV) --dev

clean:
	rm -rf .venv .venv-* build dist out *.egg-info
