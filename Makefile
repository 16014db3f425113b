PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-slow

demo: .venv/installed .venv/kernels
	$(BIN)/uncurse plan examples/curves.csv --value-per-unit 1

test: .venv/installed-dev .venv/kernels
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest -q -n 2

test-slow: .venv/installed-dev .venv/kernels
	$(BIN)/pytest -q -n 2 -m slow

# numba notices an edit to a kernel's own file, but not to the files that it calls into.
.venv/kernels: $(shell grep -rl --include='*.py' numerics.compiling src) src/uncurse/numerics/compiling.py | $(BIN)/python
	find src -name '*.nb[ic]' -delete
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[dev]'
	touch $@ .venv/installed
