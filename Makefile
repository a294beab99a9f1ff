PYTHON ?= python3
BIN := .venv/bin
DETECTRON2 := .venv-detectron2
LOWEST := .venv-lowest

.PHONY: docs figures demo quick test test-detectron2 test-lowest lint perf

demo: .venv/.installed
	$(BIN)/sgeval demo -o demo-output

docs: .venv/.installed
	$(BIN)/python docs/generate.py

figures: .venv/.installed
	$(BIN)/sgeval plot hallucination --published --width 4.2 --dpi 150 -o docs/images/hallucination.png

quick: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 --ignore tests/slow -m "not slow and not models"

# The real models and Ray use every core themselves, so their tests go one at a time.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 -m "not models and not cluster"
	$(BIN)/pytest -m "models or cluster"

# The tests skip without detectron2, so the import comes first, and fails.
test-detectron2: $(DETECTRON2)/.installed
	$(DETECTRON2)/bin/python -c 'import detectron2'
	$(DETECTRON2)/bin/python -m pytest tests/slow/test_detectron2.py

# The oldest torch and transformers that pyproject.toml allows.
test-lowest: $(LOWEST)/.installed
	OMP_NUM_THREADS=1 $(LOWEST)/bin/pytest -n auto --maxprocesses 4 tests/models -m "not models"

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
	$(BIN)/python -m perf.eval_memory
	$(BIN)/python -m perf.facts_speed
	$(BIN)/python -m perf.interval_coverage
	$(BIN)/python -m perf.review_coverage
	$(BIN)/python -m perf.realunify_speed
	$(BIN)/python -m perf.unison_speed
	$(BIN)/python -m perf.unig2u_speed
	$(BIN)/python -m perf.served_rate
	$(BIN)/python -m perf.worker_overhead
	$(BIN)/python -m perf.run_overhead
	$(BIN)/python -m perf.reward_speed
	$(BIN)/python -m perf.report_speed
	$(BIN)/python -m perf.limits

.venv/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "sgeval needs Python 3.11 or newer: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -e '.[dev]'
	touch $@

$(LOWEST)/.installed: pyproject.toml
	test -x $(LOWEST)/bin/pip || $(PYTHON) -m venv $(LOWEST)
	$(LOWEST)/bin/pip install -q -e . hypothesis pytest pytest-xdist $(shell sed -nE 's/^ +"(torch|torchvision|transformers)>=([0-9.]+).*/\1==\2/p' pyproject.toml)
	touch $@

# detectron2 brings the torch that it was built for. Of sgeval's own needs, only those of these tests are added.
$(DETECTRON2)/.installed: Makefile
	rm -rf $(DETECTRON2)
	micromamba create -q -y -p $(CURDIR)/$(DETECTRON2) --override-channels -c conda-forge python=3.12 'detectron2=0.6=cpu*' pip
	$(DETECTRON2)/bin/python -m pip install -q charset-normalizer click filelock httpx2 hypothesis inflection lemminflect pandas \
		platformdirs pyarrow pydantic pytest pyyaml rich scikit-image scipy tenacity
	touch $@
