PYTHON ?= python3
VENV ?= .venv
TORCH ?= 2.13.0
BIN := $(abspath $(VENV))/bin

.PHONY: demo test lint bench

demo: $(VENV)/.desktop
	$(BIN)/pilotfish demo

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist worksteal

# mypy does not follow setup.cfg's folder mapping, so it sees the tree through a link.
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(VENV)/typecheck && ln -sfn $(CURDIR) $(VENV)/typecheck/pilotfish
	cd $(VENV)/typecheck && $(BIN)/mypy --config-file $(CURDIR)/pyproject.toml \
		$(addprefix pilotfish/,firmware_bridge controller calibration tools)
	$(BIN)/lint-imports --no-cache

# For example: make bench BENCH="training 300", or BENCH=--list
bench: $(VENV)/.donkeycar
	$(BIN)/python -m tests.benchmarks $(BENCH)

# PyTorch comes first, at one version: pip then takes its CPU build wherever it is offered one.
$(VENV)/.bench: $(VENV)/.torch
$(VENV)/.torch: $(VENV)/.dev
	$(BIN)/python -m pip install --quiet torch==$(TORCH)
	touch $@

# Donkeycar pins an old numpy, which its vehicle loop does not need.
$(VENV)/.donkeycar: $(VENV)/.bench
	$(BIN)/python -m pip install --quiet --no-deps donkeycar==5.3.0
	touch $@

$(VENV)/.desktop $(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: setup.cfg
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
