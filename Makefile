PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# `make compat-NAME` installs tests/compat/NAME.txt in an environment of its own, and runs the tests named here.
COMPAT := crewai more-frameworks more-frameworks-oldest fastmcp older oldest python3.14 no-adapter \
	mini-swe-agent boto3 boto3-urllib3-1 node
compat-crewai: TESTS := tests/conformance -k crewai
compat-more-frameworks: TESTS := tests/conformance -k "not own_agent"
# Unstreamed, LlamaIndex 0.13 runs only the first call of a reply.
compat-more-frameworks-oldest: TESTS := tests/conformance/test_conformance.py -k "not own_agent and not (llama and parallel)"
compat-fastmcp: TESTS := $(wildcard tests/probe/adapters/test_mcp*.py)
compat-older: TESTS := tests/probe/adapters tests/probe/progress tests/sources/pricing/test_prices.py
compat-oldest: TESTS := tests/probe/adapters tests/probe/progress
compat-no-adapter: TESTS := tests/probe/named tests/probe/adapters/test_inspect.py
compat-mini-swe-agent: TESTS := tests/end_to_end/test_mini_swe_agent.py
compat-boto3 compat-boto3-urllib3-1: TESTS := tests/probe/http/test_boto3.py tests/probe/http/test_urllib.py \
	tests/probe/http/test_holds_in_other_loops.py
compat-python3.14: TESTS := tests/probe/calls/test_tracking.py tests/probe/calls/test_calls.py tests/values/test_objects.py \
	tests/end_to_end/test_changed_standard_library.py tests/end_to_end/test_process_pools.py \
	tests/end_to_end/test_dotenv.py tests/probe/calls/test_trio_stacks.py

# A Python 3.14 that runs is taken from PATH. Otherwise micromamba installs one, or without micromamba uv does.
COMPAT_PYTHON = $(BIN)/python
NEWEST := $(VENV)/compat/python3.14/installed $(VENV)/compat/no-adapter/installed
ifneq ($(shell python3.14 -c 'print(1)' 2>/dev/null),)
$(NEWEST): COMPAT_PYTHON = python3.14
else ifneq ($(shell command -v micromamba),)
$(NEWEST): COMPAT_PYTHON = $(VENV)/python3.14/bin/python3.14
$(NEWEST): | $(VENV)/python3.14/bin/python3.14
else
$(NEWEST): COMPAT_PYTHON = 3.14
endif

# Node is taken from PATH if it is new enough for the SDKs. Otherwise micromamba installs one.
NODE_AGENT := $(VENV)/node-agent
compat-node: TESTS := tests/sources/proxy/test_node.py
compat-node: export NODE_AGENT_FOLDER := $(abspath $(NODE_AGENT))
compat-node: $(NODE_AGENT)/installed
ifneq ($(shell node -p 'parseInt(process.versions.node) >= 22' 2>/dev/null),true)
compat-node: export PATH := $(abspath $(VENV))/node/bin:$(PATH)
$(NODE_AGENT)/installed: | $(VENV)/node/bin/node
endif

.PHONY: demo test compat $(COMPAT:%=compat-%) lint bench screenshots

demo: $(VENV)/base
	@$(BIN)/toolwatch demo

test: $(VENV)/dev
	$(BIN)/pytest -n auto --maxprocesses 4

compat: $(COMPAT:%=compat-%)

# These are installed without compiling, so Python must be free to cache what it compiles.
$(COMPAT:%=compat-%): compat-%: $(VENV)/compat/%/installed
	PYTHONDONTWRITEBYTECODE= $(VENV)/compat/$*/bin/pytest $(TESTS)

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/bench $(VENV)/compat/python3.14/installed
	$(BIN)/python -m benchmarks $(ONLY)

screenshots: $(VENV)/dev
	$(BIN)/python -m screenshots.make

$(VENV)/base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/dev: pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	@touch $@ $(VENV)/base

$(VENV)/bench: $(VENV)/dev
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev,bench]'
	@touch $@

$(VENV)/compat/%/installed: tests/compat/%.txt tests/compat/common.in pyproject.toml | $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(COMPAT_PYTHON) $(@D)
	$(BIN)/uv pip install --quiet --python $(@D) --editable . -r tests/compat/common.in -r $<
	@touch $@

$(VENV)/python3.14/bin/python3.14: | $(BIN)/python
	micromamba create --quiet --yes --prefix $(abspath $(VENV))/python3.14 --channel conda-forge python=3.14

$(VENV)/node/bin/node: | $(BIN)/python
	micromamba create --quiet --yes --prefix $(abspath $(VENV))/node --channel conda-forge nodejs=22

$(NODE_AGENT)/installed: tests/compat/node/package.json | $(BIN)/python
	mkdir -p $(@D) && cp $< $(@D)
	cd $(@D) && npm install --loglevel=error --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

$(BIN)/uv: | $(BIN)/python
	$(BIN)/python -m pip install --quiet 'uv>=0.8'

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
