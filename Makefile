PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench screenshots

demo: .venv/base
	@$(BIN)/toolwatch demo

test: .venv/dev
	$(BIN)/pytest -n auto --maxprocesses 4

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/dev
	$(BIN)/python -m benchmarks $(ONLY)

screenshots: .venv/dev
	$(BIN)/python -m screenshots.make

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

.venv/dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@touch $@ .venv/base

$(BIN)/python:
	$(PYTHON) -m venv .venv
