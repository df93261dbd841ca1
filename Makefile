# Every target sets up what it needs, in $(VENV). It takes only Python 3.11 to 3.14, and make.
PYTHON ?= python3
export ARRAY_SELECT_BACKENDS ?= $(if $(filter x86_64,$(shell uname -m)),sycl,host)
# The extra that a SYCL build is installed with: dpctl for dpctl 0.21, or dpnp for dpctl 0.22.
EXTRA ?= dpctl

# The settings decide what is installed, so each choice has an environment of its own.
comma := ,
WITH_SYCL := $(findstring sycl,$(ARRAY_SELECT_BACKENDS))
CHOICE := $(subst $(comma),-,$(ARRAY_SELECT_BACKENDS))$(if $(WITH_SYCL),-$(EXTRA))
VENV ?= $(patsubst .venv-sycl-dpctl,.venv,.venv-$(CHOICE))
INSTALLED := $(VENV)/installed-$(CHOICE)
DPNP := $(if $(filter %-dpctl,$(CHOICE)),$(VENV)/group-dpnp-for-dpctl)
# For the same wheel under the other generation of dpctl.
OTHER_EXTRA := $(filter-out $(EXTRA),dpctl dpnp)
OTHER := $(VENV)/with-$(OTHER_EXTRA)
REPEAT := $(if $(FAMILY),,$(WITH_SYCL))
# The build's tools and its objects are kept, so that it compiles only what has changed.
BUILDER := $(abspath $(VENV))/builder
WITH_BUILDER := PATH=$(BUILDER)/bin:$$PATH
BUILD := $(WITH_BUILDER) python -m build --no-isolation --skip-dependency-check

BIN := $(abspath $(VENV))/bin
PIP := $(BIN)/python -m pip install --quiet
OTHER_PIP := $(BIN)/python -m pip --python $(OTHER) install --quiet
PYTEST := pytest --quiet --numprocesses=auto --maxprocesses=8 --dist=loadgroup --no-loadscope-reorder
SOURCES := pyproject.toml CMakeLists.txt $(wildcard cmake/*.*) $(shell find src_cpp array_select -not -path '*/__pycache__*')
CXX_FILES := $(shell find src_cpp benchmarks tests tools -name '*.[ch]pp' -o -name '*.cu' -o -name '*.cuh')

.PHONY: demo test test-host test-huge test-oldest test-intel test-arm fuzz lint format bench sweep bench-cluster intel-report docs dist check-dist sanitize sanitize-host sanitize-cuda

demo: $(INSTALLED) $(VENV)/group-demo
	$(BIN)/python examples/composite.py demo.png
ifdef WITH_SYCL
	ARRAY_SELECT_CPU=kernels $(BIN)/python examples/composite.py --check
endif

# `make test FAMILY=select` runs only the tests in tests/algorithms/select.
test: $(INSTALLED) $(VENV)/group-test $(DPNP) $(if $(REPEAT),$(OTHER)/installed)
	$(BIN)/$(PYTEST) $(addprefix tests/algorithms/,$(FAMILY))
ifneq ($(REPEAT),)
	$(OTHER)/bin/$(PYTEST) -m "sycl and not huge and not once"
endif

test-host:
	$(MAKE) test ARRAY_SELECT_BACKENDS=host

test-huge: $(INSTALLED) $(VENV)/group-test $(DPNP)
	$(BIN)/pytest --quiet -m huge

# With the oldest releases that we claim. Their torch takes several GB, so CI leaves it out.
OLDEST := $(VENV)/with-oldest
test-oldest: $(INSTALLED)
	$(BIN)/python -m venv --without-pip $(OLDEST)
	$(BIN)/python -m pip --python $(OLDEST) uninstall --quiet --quiet --yes array_select
	$(BIN)/python -m pip --python $(OLDEST) install --quiet --group test-tools --group oldest $(VENV)/wheel/*.whl
	$(OLDEST)/bin/$(PYTEST) tests/integrations $(wildcard tests/api/test_wrap*.py) tests/api/test_masked.py tests/api/test_conformance.py
	$(BIN)/python -m pip --python $(OLDEST) install --quiet --group oldest-torch
	$(OLDEST)/bin/$(PYTEST) -k "old_torch or torch:cpu" tests/integrations/test_old_torch.py tests/api/test_conformance.py

# On a simulated A770 and B580. It fetches Intel's newest driver, so CI leaves it out.
test-intel: $(INSTALLED) $(VENV)/group-test $(DPNP)
	$(BIN)/python tools/intel/suite.py

# Cross-compiles the host build for 64-bit ARM, and tests it under qemu. It needs Debian 12. The
# "far" layouts span terabytes of addresses, and qemu would take memory for each of their pages.
test-arm: $(BUILDER)/created-$(CHOICE)
	tools/arm/build.sh $(abspath $(VENV)) $(BUILDER)
	build/arm/venv/bin/python -P -m $(PYTEST) -k "not far_" tests/algorithms tests/api tests/engine \
		$(addprefix tests/robustness/test_,fuzz.py overwritten.py page_edges.py)

# `make test` runs seed 0.
FUZZ_SEEDS ?= 1-20
fuzz: $(INSTALLED) $(VENV)/group-test $(DPNP)
	FUZZ_SEEDS=$(FUZZ_SEEDS) $(BIN)/$(PYTEST) tests/robustness/test_fuzz.py

lint: $(VENV)/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(BIN)/mypy

format: $(VENV)/group-lint
	$(BIN)/ruff format .
	$(BIN)/clang-format -i $(CXX_FILES)

bench: $(INSTALLED) $(VENV)/group-bench $(DPNP)
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/small.py
	$(BIN)/python benchmarks/ragged_rows.py
	$(BIN)/python benchmarks/jitted.py
	$(BIN)/python benchmarks/labelled.py
	$(BIN)/python benchmarks/report.py
	$(BIN)/python benchmarks/chart.py

sweep: $(INSTALLED) $(VENV)/group-bench $(DPNP)
	$(BIN)/python benchmarks/sweep.py
	$(BIN)/python benchmarks/cliffs.py
	$(BIN)/python benchmarks/cores.py
	$(BIN)/python benchmarks/report.py

bench-cluster: $(INSTALLED) $(VENV)/group-bench $(DPNP)
	$(BIN)/python benchmarks/cluster.py
	$(BIN)/python benchmarks/dask_sort.py
	$(BIN)/python benchmarks/report.py

intel-report: $(INSTALLED) $(VENV)/group-demo $(DPNP)
	$(BIN)/python tools/intel/compiler_report.py
	$(BIN)/python tools/intel/work.py

# A broken link is a warning, and any warning fails the build.
docs: $(INSTALLED) $(VENV)/group-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site
	cp build/site/README.html build/site/index.html

# The wheel has every back end, so this needs nvcc. Its machine code is for Ampere, Ada, Hopper and
# both kinds of Blackwell, and later GPUs compile the last one's PTX. pip supplies the libraries
# that auditwheel is told to leave out. Compressing the machine code keeps the wheel under PyPI's limit.
dist: $(BUILDER)/created-$(CHOICE)
	rm -rf dist build/dist/wheel
	$(BUILD) --sdist
	ARRAY_SELECT_BACKENDS=sycl,cuda CUDAARCHS="80-real;89-real;90-real;100-real;120" \
		CUDAFLAGS="-Xfatbin=-compress-all --compress-mode=size" \
		CUDAHOSTCXX=$$($(BUILDER)/bin/python cmake/toolchain.py gcc) \
		$(BUILD) --wheel -C build-dir=build/dist/{wheel_tag} --outdir build/dist/wheel
	$(WITH_BUILDER) auditwheel repair --plat manylinux_2_28_x86_64 --only-plat \
		--exclude libtbb.so.12 --exclude 'libsycl.so.*' --wheel-dir dist build/dist/wheel/*.whl

check-dist: dist
	PYTHON=$(PYTHON) tests/packaging/check_wheel.sh dist/*.whl

# The kernels' sanitizer needs the compiler's own runtime, which is that of dpctl 0.21.
sanitize: sanitize-host
ifdef WITH_SYCL
	tests/robustness/sanitizers/sycl.sh $(abspath $(VENV))
endif

sanitize-host: $(INSTALLED) $(VENV)/group-test
	tests/robustness/sanitizers/host.sh $(abspath $(VENV))

# In an environment that has the CUDA back end, torch and compute-sanitizer already.
sanitize-cuda:
	PYTHON=$(PYTHON) tests/robustness/sanitizers/cuda.sh

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) "pip>=25.1"
	touch $@

$(VENV)/group-%: pyproject.toml $(VENV)/created
	$(PIP) --group $*
	touch $@

# This installs the build's requirements as pip would: first those of pyproject.toml, and then those
# that the build backend asks for.
BUILDER_PIP := $(BIN)/python -m pip --python $(BUILDER) install --quiet
install_to_build = $(BUILDER)/bin/python -c 'import build; print(*build.ProjectBuilder(".").$(1), sep="\n")' \
	> $(BUILDER)/requirements.txt && $(BUILDER_PIP) -r $(BUILDER)/requirements.txt
$(BUILDER)/created-$(CHOICE): pyproject.toml $(VENV)/created
	$(BIN)/python -m venv --without-pip $(BUILDER)
	$(BUILDER_PIP) --group dist
	$(call install_to_build,build_system_requires)
	$(call install_to_build,get_requires_for_build("wheel"))
	touch $@

wheel_with = "$$(echo $(VENV)/wheel/*.whl)$(1)"

# pip would keep an installed copy of the same version, so that goes first.
$(INSTALLED): $(SOURCES) $(BUILDER)/created-$(CHOICE)
	rm -rf $(VENV)/wheel $(VENV)/installed*
	$(BUILD) --wheel -C build-dir=$(BUILDER)/objects --outdir $(VENV)/wheel
	$(BIN)/python -m pip uninstall --quiet --quiet --yes array_select
	$(BIN)/python -m pip install $(call wheel_with,$(if $(WITH_SYCL),[$(EXTRA)]))
	touch $@

$(OTHER)/created: pyproject.toml $(VENV)/created | $(INSTALLED)
	$(BIN)/python -m venv --without-pip $(OTHER)
	$(OTHER_PIP) --group test-tools $(if $(filter dpctl,$(OTHER_EXTRA)),--group dpnp-for-dpctl) \
		$(call wheel_with,[$(OTHER_EXTRA)])
	touch $@

$(OTHER)/installed: $(INSTALLED) $(OTHER)/created
	$(OTHER_PIP) --no-deps --force-reinstall $(VENV)/wheel/*.whl
	touch $@
