PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q -n auto --dist worksteal

# Without bytecode, each worker and each process that a test starts would compile everything again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-long lint reference install

run: .venv/.runtime
	$(BIN)/reviewd up $(if $(REPO),"$$REPO")

test: install
	$(PYTEST) -m "not long"

test-long: install
	$(PYTEST) -m long

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python docs/reference.py | diff docs/reference.md - || { echo 'Run: make reference'; exit 1; }

reference: install
	$(BIN)/python docs/reference.py > docs/reference.md

install: .venv/.dev

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "reviewd needs Python 3.11 or newer: name one with make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	@touch $@ .venv/.runtime
