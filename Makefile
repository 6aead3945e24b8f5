# onnxruntime and Ray have no build for a later Python than this.
PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# Trust the same certificates as pip does.
export UV_SYSTEM_CERTS ?= true
# The tests start hundreds of processes, which would each compile their imports anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo demo-neo4j test lint neo4j vllm chromium

demo: .venv/core chromium  ## Record the sample app, build its graph and draw a few steps
	$(BIN)/tapgraph demo

demo-neo4j: .venv/core chromium  ## The same on a Neo4j server, which needs Java and Maven
	$(BIN)/python tools/local_neo4j.py --home tapgraph-demo/neo4j/server --port 0 --brief -- \
		sh -c '$(BIN)/tapgraph demo --out tapgraph-demo/neo4j --graph "$$TAPGRAPH_GRAPH"'
	@echo "That server has stopped. 'make neo4j' starts one that stays up, for 'tapgraph demo --graph' and the explorer."

test: .venv/dev chromium  ## Every test, on both engines
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/lint-imports

neo4j: .venv/core  ## A Neo4j server on bolt://127.0.0.1:7687, with its data in .neo4j/
	$(BIN)/python tools/local_neo4j.py

MODEL := Qwen/Qwen3-VL-8B-Instruct
MODEL_PORT := 8000
MODEL_ARGS := --max-model-len 32768 --limit-mm-per-prompt '{"image":5,"video":0}'

# vLLM listens on every interface without --host, and its workers use the machine's address without VLLM_HOST_IP.
vllm: .venv-vllm/installed  ## A model server on http://127.0.0.1:8000, which needs Linux and a GPU
	PATH="$(CURDIR)/.venv-vllm/bin:$$PATH" VLLM_HOST_IP=127.0.0.1 VLLM_NO_USAGE_STATS=1 \
		vllm serve $(MODEL) --host 127.0.0.1 --port $(MODEL_PORT) $(MODEL_ARGS)

chromium: .venv/core
	@$(BIN)/python tools/ensure_chromium.py

$(BIN)/uv:
	@command -v $(PYTHON) >/dev/null || { echo "tapgraph needs $(PYTHON): install it, or run make PYTHON=/its/path"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --editable

.venv/core: pyproject.toml | $(BIN)/uv
	$(INSTALL) . --compile-bytecode
	@touch $@

.venv/dev: .venv/core
	$(INSTALL) '.[dev]'
	@touch $@

# vLLM pins older versions of fastapi, NumPy and torch than tapgraph requires, so it has a separate environment.
.venv-vllm/installed: | $(BIN)/uv
	@test "$$(uname)" = Linux || { echo "vLLM needs Linux: run 'make vllm' there, and pass --endpoint"; exit 1; }
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .venv-vllm
	$(BIN)/uv pip install --python .venv-vllm/bin/python 'vllm>=0.36'
	@touch $@
