PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -n auto --dist loadgroup
# The tests start hundreds of processes. With this set, as it is in many containers, each would compile all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: benchmark demo test test-all lint floors integrations harbor harbor-tools setup lock refresh screenshots

demo: $(VENV)/.runtime
	$(BIN)/arc-crm run --suite core --agent oracle

test: setup
	$(PYTEST) -m 'not slow and not harbor' $(TESTS)

test-all: setup
	$(PYTEST) $(TESTS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

floors: setup
	UV=$(UV) PYTHON=$(BIN)/python scripts/floors

integrations: setup
	UV=$(abspath $(UV)) PYTHON=$(BIN)/python scripts/integrations $(TRAINERS)

harbor-tools: $(VENV)/.runtime
	PYTHON=$(BIN)/python scripts/harbor-tools

harbor: harbor-tools
	PATH="$(abspath $(BIN)):$$PATH" scripts/harbor-run

benchmark: setup
	$(BIN)/python -m benchmarks

refresh: setup
	$(BIN)/python -m scripts.refresh

screenshots: setup
	$(BIN)/python -m scripts.screenshots

setup: $(VENV)/.dev

$(VENV)/.runtime: requirements/runtime.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "arc-crm needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --require-hashes -r requirements/runtime.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	@touch $@

$(VENV)/.dev: requirements/dev.txt $(VENV)/.runtime
	$(BIN)/pip install --quiet --require-hashes -r requirements/dev.txt
	@touch $@

UV ?= $(BIN)/uv
COMPILE = $(UV) pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

lock:
	$(COMPILE) pyproject.toml --group build -o requirements/runtime.txt
	$(COMPILE) pyproject.toml $(addprefix --extra=,anthropic gemini gym inspect ray responses) --group build --group dev -c requirements/runtime.txt -o requirements/dev.txt
	for image in world verifier; do \
		$(COMPILE) --group $$image -c requirements/runtime.txt -o src/arc_crm/release/locks/$$image.txt; \
	done
