# Each target sets up what it needs in .venv. On Windows, install with pip instead: see README.md.
PYTHON ?= python3
VENV ?= .venv
DIR ?= my-game
BIN = $(VENV)/bin

.PHONY: report app test slow coverage lint system samples bench

report: $(VENV)/.base
	$(BIN)/rollunder report

app: $(VENV)/.app
	$(BIN)/rollunder app "$(DIR)"

# Each test process has one core. The tests start Python often, so its bytecode is worth keeping.
PYTEST = OPENBLAS_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto

test: $(VENV)/.test
	$(PYTEST) -m "not slow and not system"

slow: $(VENV)/.test
	$(PYTEST) -m "slow and not system"

coverage: $(VENV)/.test
	$(PYTEST) --cov

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests at full size. Needs Chromium, pdftotext and LibreOffice on the PATH, and a package index.
system: $(VENV)/.dev
	$(PYTEST) -m system

samples: $(VENV)/.base
	for game in imperium tempestas; do \
	  $(BIN)/rollunder report analysis/rollunder/studies/examples/$$game.toml \
	    --markdown -o reports/$$game-sample || exit 1; \
	done

bench: $(VENV)/.bench
	$(BIN)/python benchmarks/run.py

EXTRAS_app = [app]
EXTRAS_test = [test]
EXTRAS_bench = [bench]
EXTRAS_dev = [test,lab,cluster,dev]

# The installer records the dependencies and the version.
RECORDED = pyproject.toml analysis/rollunder/__init__.py

$(VENV)/.base $(VENV)/.app $(VENV)/.test $(VENV)/.bench $(VENV)/.dev: $(VENV)/.%: $(RECORDED) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(EXTRAS_$*)"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
