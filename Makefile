# Each target installs the Python packages it needs into .venv.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest

.PHONY: install demo test lint test-snac test-bluesky test-postgres test-browser test-reference test-image test-endurance

install: .venv/has-base

demo: .venv/has-base
	@$(BIN)/mynah demo

test: .venv/has-test
	$(PYTEST) -n auto

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs Debian 12, or snac on PATH.
test-snac: .venv/has-dev
	command -v snac >/dev/null || tests/servers/install-snac.sh
	$(PYTEST) -m snac

# Needs PostgreSQL, micromamba and a C++ compiler.
test-bluesky: .venv/has-dev
	tests/servers/install-bluesky.sh
	$(PYTEST) -m bluesky

# Needs PostgreSQL's server programs.
test-postgres: .venv/has-dev
	$(PYTEST) -m postgres

# Needs chromium on PATH.
test-browser: .venv/has-dev
	$(PYTEST) -m browser

test-reference: .venv/has-dev
	@test -d "$(REFERENCE_DATA)" || { echo "Set REFERENCE_DATA to the folder of specs, recorded replies and exports." >&2; exit 2; }
	REFERENCE_DATA="$(abspath $(REFERENCE_DATA))" $(PYTEST) -m reference

# Needs root, buildah, mmdebstrap and micromamba, but no Docker engine.
test-image: .venv/has-base
	tests/image/check.sh

test-endurance: .venv/has-test
	$(BIN)/python -m tests.endurance.year
	$(BIN)/python -m tests.endurance.kills

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info < (3, 11) and sys.exit("Mynah needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/has-test: EXTRA := [test]
.venv/has-dev: EXTRA := [dev]
.venv/has-base .venv/has-test .venv/has-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.$(EXTRA)'
	@touch $@
