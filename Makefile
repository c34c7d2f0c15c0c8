PYTHON ?= python3
BIN := .venv/bin
UV := .tools/uv/bin/uv
# Three workers keep two cores busy, since many tests wait for a clock.
QUICK := -n 3 --dist loadfile --durations=15 -m 'not slow and not long and not docker'

.PHONY: demo compiled test test-slow test-long test-rl test-lowest test-docker lint pins

demo: .venv/.installed
	$(BIN)/nashwire demo

# The tests start hundreds of processes, and none of them should have to compile anything.
compiled: .venv/.installed-dev
	$(BIN)/python -m compileall -q nashwire platform agents broker games schemas
	$(BIN)/python -c "from nashwire.registry import prepare_all; prepare_all()"

test: compiled
	$(BIN)/pytest $(QUICK)

test-slow: compiled
	$(BIN)/pytest -n 3 --dist loadfile --durations=15 -m 'slow and not long and not docker'

test-long: compiled .tools/rl/.installed
	$(BIN)/pytest -n 2 -m long
	OMP_NUM_THREADS=1 .tools/rl/bin/pytest -m long tests/rl

# The environments under TorchRL, Stable-Baselines3 and SuperSuit, in an environment of their own. Nothing here skips.
test-rl: .tools/rl/.installed
	OMP_NUM_THREADS=1 .tools/rl/bin/pytest --durations=5 -m 'not long' tests/rl

# The quick tests with the lowest version of each dependency that pyproject.toml allows.
test-lowest: .tools/lowest/.installed
	.tools/lowest/bin/python -c "from nashwire.registry import prepare_all; prepare_all()"
	.tools/lowest/bin/pytest $(QUICK)

# Needs a Docker engine and Compose. Where no image can be pulled, tests/docker/stand-ins.sh makes some.
test-docker: .venv/.installed-dev
	$(BIN)/pytest -m docker

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins:
	$(PYTHON) -m venv --clear .tools/pins
	.tools/pins/bin/pip install -q '.[dev,rl,dev-rl]' editables uv
	head -n 1 constraints.txt > .tools/constraints.txt
	.tools/pins/bin/pip freeze --exclude nashwire >> .tools/constraints.txt
	mv .tools/constraints.txt constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed

$(UV):
	$(PYTHON) -m venv .tools/uv
	.tools/uv/bin/pip install -q -c constraints.txt uv

.tools/rl/.installed: pyproject.toml constraints.txt | $(UV)
	$(UV) venv -q --allow-existing -p $(PYTHON) .tools/rl
	$(UV) pip install -q -p .tools/rl -c constraints.txt -e '.[rl,dev-rl]'
	touch $@

# The test tools are the newest, and as overrides the lowest versions hold even where those tools ask for more.
.tools/lowest/.installed: pyproject.toml | $(UV)
	$(UV) venv -q --clear --seed -p $(PYTHON) .tools/lowest
	$(UV) pip compile -q -p .tools/lowest --resolution lowest-direct --only-binary :all: --no-strip-extras \
		--extra dask --extra tournament -o .tools/lowest/versions.txt pyproject.toml > /dev/null
	$(UV) pip install -q -p .tools/lowest --override .tools/lowest/versions.txt -e '.[dev]' editables
	touch $@
