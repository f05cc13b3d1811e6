PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: demo test lint wheel-check bench reproduce docs

demo: .venv/.core
	$(BIN)/skinmask segment examples/astronaut.jpg -o out/astronaut.mask.png
	$(BIN)/skinmask segment examples/astronaut.jpg -o out/astronaut.overlay.png --save overlay
	@echo "The mask and an overlay are in $(CURDIR)/out"

test: .venv/.test
	$(BIN)/pytest -q
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -q tests/clustering/test_properties.py

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel and a git URL, with no extras, must each do the main job outside the checkout.
wheel-check: .venv/.test
	set -e; directory=$$(mktemp -d); trap 'rm -rf "$$directory"' EXIT; \
	$(BIN)/python -m build --wheel --outdir "$$directory" . >/dev/null; \
	cp examples/astronaut.jpg "$$directory"; cd "$$directory"; \
	for source in *.whl $(if $(wildcard .git),"git+file://$(CURDIR)"); do \
		$(PYTHON) -m venv --clear env; env/bin/pip install --quiet "$$source"; \
		env/bin/skinmask segment astronaut.jpg; test -s astronaut.mask.png; rm astronaut.mask.png; \
	done

bench: .venv/.bench
	DATA=$(DATA) $(BIN)/python -m benchmarks $(ONLY)

reproduce: .venv/.test
	$(BIN)/python -m benchmarks.papers $(DATA) out/papers

docs: .venv/.core
	$(BIN)/python docs/generate_api.py > docs/api.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[test]"
	touch $@

# fast-slic compiles on install, and does not declare what its build needs.
.venv/.bench: .venv/.test
	$(BIN)/pip install --quiet ai-edge-litert faiss-cpu cython setuptools wheel
	$(BIN)/pip install --quiet --no-build-isolation fast-slic
	touch $@
