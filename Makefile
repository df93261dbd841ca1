# Every target sets up what it needs, in $(VENV). It takes only Python 3.11 or 3.12, and make.
PYTHON ?= python3
VENV ?= .venv

BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet
SOURCES := pyproject.toml CMakeLists.txt $(wildcard cmake/*.*) $(shell find src_cpp array_select -type f -not -name '*.pyc')
CXX_FILES := $(shell find src_cpp benchmarks tests -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')

.PHONY: demo test test-huge fuzz lint format bench sweep bench-cluster docs dist check-dist sanitize sanitize-cuda

demo: $(VENV)/installed $(VENV)/group-demo
	$(BIN)/python examples/composite.py demo.png

test: $(VENV)/installed $(VENV)/group-test
	$(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=8 --dist=worksteal

test-huge: $(VENV)/installed $(VENV)/group-test
	$(BIN)/pytest --quiet -m huge

# `make test` runs seed 0.
FUZZ_SEEDS ?= 1-20
fuzz: $(VENV)/installed $(VENV)/group-test
	FUZZ_SEEDS=$(FUZZ_SEEDS) $(BIN)/pytest --quiet --numprocesses=auto --maxprocesses=8 --dist=worksteal tests/test_fuzz.py

lint: $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/mypy

format: $(VENV)/group-lint
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CXX_FILES)

bench: $(VENV)/installed $(VENV)/group-bench
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/report.py

sweep: $(VENV)/installed $(VENV)/group-bench
	$(BIN)/python benchmarks/sweep.py
	$(BIN)/python benchmarks/report.py

bench-cluster: $(VENV)/installed $(VENV)/group-bench
	$(BIN)/python benchmarks/cluster.py
	$(BIN)/python benchmarks/report.py

docs: $(VENV)/installed $(VENV)/group-bench
	$(BIN)/python docs/reference.py > docs/api.md
	$(BIN)/python benchmarks/report.py

# The wheel is built from the sdist, so that checks both.
dist: $(VENV)/group-dist
	rm -rf dist
	$(BIN)/python -m build

check-dist: dist
	PYTHON=$(PYTHON) tests/check_wheel.sh dist/*.whl

sanitize: $(VENV)/installed $(VENV)/group-test
	tests/sanitizers/sycl.sh $(abspath $(VENV))

# In an environment that has the CUDA back end, torch and compute-sanitizer already.
sanitize-cuda:
	PYTHON=$(PYTHON) tests/sanitizers/cuda.sh

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

$(VENV)/group-%: pyproject.toml $(VENV)/created
	$(PIP) --group $*
	touch $@

# Verbose, so that the build can say what it fetches.
$(VENV)/installed: $(SOURCES) $(VENV)/created
	$(BIN)/python -m pip install --verbose .
	touch $@
