PYTHON ?= python3
PYTHONS ?= 3.11 3.12 3.13
BIN := .venv/bin

.PHONY: demo test test-slow test-install

demo: .venv/installed
	$(BIN)/uncurse plan examples/export.csv

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

test-slow: .venv/installed-dev
	$(BIN)/pytest -q -n 2 -m slow

test-install:
	$(PYTHON) tests/check_install.py $(PYTHONS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/installed
