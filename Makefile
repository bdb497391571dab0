PYTHON ?= python3
BIN := .venv/bin
HOSTS := .venv/hosts
HERMES_VERSION := 0.19.0

.PHONY: demo test hosts stress walks bench docs lint clean

demo: .venv/.runtime
	@PATH="$(CURDIR)/$(BIN):$$PATH" sh examples/demo.sh

test: .venv/.dev .venv/hermes
	$(BIN)/pytest -n auto -q

hosts: .venv/.dev $(HOSTS)/.node $(HOSTS)/.hermes $(if $(OPENCLAW),$(HOSTS)/.openclaw)
	tests/hosts/isolated MEMGIT_TEST_HOSTS="$(abspath $(HOSTS))" MEMGIT_TEST_OPENCLAW=$(OPENCLAW) \
		$(BIN)/pytest -n auto --maxprocesses 4 -q -rfEs tests/hosts tests/agents/test_real_programs.py $(ARGS)

stress: .venv/.dev
	MEMGIT_TEST_STRESS=1 $(BIN)/pytest -n auto -rP tests/engine/test_stress.py

walks: .venv/.dev
	MEMGIT_TEST_WALKS=200 $(BIN)/pytest -n auto tests/sync/test_state_machine.py tests/history/test_index_walks.py tests/history/test_turn_walks.py

bench: .venv/.runtime
	$(BIN)/python benchmarks/speed.py $(ARGS)

docs: .venv/.dev
	$(BIN)/python -m scripts.reference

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
		--target $@ hermes-agent==$(HERMES_VERSION)

# The hosts' versions are in this file. Before you raise one, read what the new one sends by default.
$(HOSTS)/.node: Makefile | .venv/.dev
	npm install --prefix $(HOSTS)/node --no-audit --no-fund --loglevel error \
		@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3
	@touch $@

$(HOSTS)/.hermes: Makefile | .venv/.dev
	$(PYTHON) -m venv $(HOSTS)/hermes
	$(HOSTS)/hermes/bin/pip install --quiet --disable-pip-version-check --no-compile \
		'hermes-agent[mcp]==$(HERMES_VERSION)'
	@touch $@

# Opt-in, since it needs Node 24 on PATH and takes minutes to install.
$(HOSTS)/.openclaw: Makefile | .venv/.dev
	npm install --prefix $(HOSTS)/openclaw --no-audit --no-fund --loglevel error --ignore-scripts openclaw@2026.9.6
	@touch $@
