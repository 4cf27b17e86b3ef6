PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check -c constraints.txt -e
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: run test lint browser

run: .venv/installed
	$(BIN)/evolvenav serve $(ARGS)

test: .venv/installed-dev browser
	$(BIN)/pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# A Chromium on PATH, or else Debian's, or else Playwright's own.
browser: .venv/installed-dev
	@command -v chromium >/dev/null \
	|| { grep -qsx ID=debian /etc/os-release && $(SUDO) apt-get update -q && $(SUDO) apt-get install -qy chromium; } \
	|| $(BIN)/playwright install --with-deps chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	@touch $@ .venv/installed
