PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo compiled test test-slow test-long test-docker lint pins

demo: .venv/.installed
	$(BIN)/nashwire demo

# The tests start hundreds of processes, and none of them should have to compile anything.
compiled: .venv/.installed-dev
	$(BIN)/python -m compileall -q nashwire platform agents broker games schemas
	$(BIN)/python -c "from nashwire.registry import prepare_all; prepare_all()"

# Three workers keep two cores busy, since many tests wait for a clock.
test: compiled
	$(BIN)/pytest -n 3 --dist loadfile --durations=15 -m 'not slow and not docker'

test-slow: compiled
	$(BIN)/pytest -n 3 --dist loadfile --durations=15 -m 'slow and not long and not docker'

test-long: compiled
	$(BIN)/pytest -n 2 -m long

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
	.tools/pins/bin/pip install -q '.[dev]' editables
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
