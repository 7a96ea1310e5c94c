PYTHON ?= python3
BIN := .venv/bin

# The tests start hundreds of interpreters, each of which would compile the source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/rulestand build examples/red_wine.csv --label grade --good good -o out/red_wine
	$(BIN)/rulestand run examples/pump.rules examples/pump_simulated.csv --keep serial

test: .venv/.dev
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
