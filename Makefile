PYTHON ?= python3
BIN := .venv/bin
# Few of the libraries' modules are ever imported, so each is compiled when it is.
INSTALL := $(BIN)/pip install --quiet --no-compile --editable

# Or each of the many interpreters that the tests start would compile them again.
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
	$(INSTALL) .
	touch $@

.venv/.dev: .venv/.installed
	$(INSTALL) ".[dev]"
	touch $@
