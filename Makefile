PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/.plain
	@$(BIN)/nbwatch demo

test: .venv/.test
	$(BIN)/pytest

lint: .venv/.lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.plain: EXTRAS =
.venv/.test: EXTRAS = [test]
.venv/.lint: EXTRAS = [test,lint]
.venv/.plain .venv/.test .venv/.lint: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.$(EXTRAS)'
	@touch $@
