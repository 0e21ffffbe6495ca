PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: build watch test check docs bench conformance

build: $(READY)
	$(BIN)/skillc build

watch: $(READY)
	$(BIN)/skillc watch

test: $(READY)
	$(BIN)/pytest -q -n auto

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python docs/reference/generate.py --check
	$(BIN)/skillc check --strict
	$(BIN)/skillc lint --strict
	$(BIN)/skillc gate --strict

docs: $(READY)
	$(BIN)/python docs/reference/generate.py

# make bench ARGS="--library path/to/library"; `ARGS=--help` lists the rest.
bench: $(READY)
	$(BIN)/python -m bench $(ARGS)

# Installs real agent hosts into .tools/, and runs them with no network.
conformance: $(READY)
	$(BIN)/pytest -q conformance $(ARGS)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
