PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test stress walks bench docs lint clean

demo: .venv/.runtime
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: .venv/.dev .venv/hermes
	$(BIN)/pytest -n auto -q

stress: .venv/.dev
	MEMGIT_TEST_STRESS=1 $(BIN)/pytest -n auto -rP tests/engine/test_stress.py

walks: .venv/.dev
	MEMGIT_TEST_WALKS=200 $(BIN)/pytest -n auto tests/sync/test_state_machine.py tests/history/test_index_walks.py

bench: .venv/.runtime
	$(BIN)/python benchmarks/speed.py $(ARGS)

docs: .venv/.dev
	$(BIN)/python -m tests.reference > docs/commands.md

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

clean:
	rm -rf .venv build dist

.venv/.runtime: pyproject.toml
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.dev: .venv/.runtime
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@

# The real Hermes, as an oracle. It ships top-level packages, so it stays out of the environment itself.
.venv/hermes: | .venv/.dev
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --ignore-requires-python \
		--target $@ hermes-agent==0.19.0
