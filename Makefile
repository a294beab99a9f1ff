PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint perf

demo: .venv/.installed
	$(BIN)/sgeval demo -o demo-output

test: lint
	$(BIN)/pytest

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

perf: .venv/.installed
	$(BIN)/python -m perf.packed_pass
	$(BIN)/python -m perf.extraction_speed
	$(BIN)/python -m perf.extraction_memory
	$(BIN)/python -m perf.matcher_speed
	$(BIN)/python -m perf.scoring_speed
	$(BIN)/python -m perf.interval_coverage
	$(BIN)/python -m perf.realunify_speed
	$(BIN)/python -m perf.unison_speed
	$(BIN)/python -m perf.unig2u_speed
	$(BIN)/python -m perf.served_rate

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sgeval needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@
