# Each target sets up what it needs in .venv. PYTHON=python3.12 picks the interpreter, and CC the
# compiler; run `make clean` before changing either.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --prefer-binary
SIDE_BY_SIDE := --numprocesses auto --maxprocesses 8 --dist worksteal
# What leans most on NumPy: types, promotion, strides, DLPack and files, on one SIMD level.
NUMPY_TESTS := -k 'not (avx or scalar or opencl or omp or cuda)'
NUMPY_TESTS += $(patsubst %,tests/linalg/test_%.py,matmul solve plain_calls numpy_keywords)
NUMPY_TESTS += $(patsubst %,tests/device/test_%.py,short_cases dlpack) tests/charts/io/test_files.py
CORE := setup.py $(shell find csrc kernels -type f)

.PHONY: setup demo test test-all bench gpu-check lint format notebooks docs clean
.PHONY: dist check-wheel check-sdist check-git check-aarch64 check-sanitizers check-oldest fuzz
.PHONY: check-intel check-mesa check-macos check-workflow
.PRECIOUS: .venv/extra-%

demo: .venv/extra-plot
	$(BIN)/python examples/demo.py $(DEMO_ARGS)

# After this, `demo`, `lint`, `notebooks`, `docs` and the checks of installs can run side by side. It
# leaves out the tests' libraries, so that those show that they do without.
setup: .venv/extra-lint,notebooks,docs .venv/dist-tools
	@touch .venv/extra-plot .venv/extra-lint .venv/extra-notebooks .venv/extra-docs

# Tests mostly wait for compilers, so they run side by side, and their idle threads must not spin.
# Their kernels are kept for the next run. PoCL would compile each again for its work-groups' size,
# and spend a fifth of its time on making vectors of work items.
PYTEST = OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1 POCL_WORK_GROUP_SPECIALIZATION=0
PYTEST += POCL_WORK_GROUP_METHOD=loops
PYTEST += HPDEV_CACHE_DIR="$${HPDEV_CACHE_DIR:-$(abspath build/test-kernels)}"
PYTEST += $(BIN)/python -m pytest $(SIDE_BY_SIDE)

test: .venv/extra-test
	$(PYTEST) --part everyday $(PYTEST_ARGS)

# The everyday tests first, and then all the others.
test-all: test
	$(PYTEST) --part rest $(PYTEST_ARGS)

# Of benchmarks/, windows.py needs a second checkout, and explorer.py and host_share.py the tests' tools.
bench: .venv/extra-bench
	$(BIN)/python benchmarks/products.py
	$(BIN)/python benchmarks/solves.py
	$(BIN)/python benchmarks/overhead.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/busy.py
	$(BIN)/python benchmarks/elimination.py
	$(BIN)/python benchmarks/ranks.py
	$(BIN)/python benchmarks/charts.py
	$(BIN)/python benchmarks/precision.py
	$(BIN)/python benchmarks/verdicts.py
	$(BIN)/python benchmarks/toolkit.py
	$(BIN)/python benchmarks/events.py
	$(BIN)/python benchmarks/models.py
	$(BIN)/python benchmarks/basins.py
	$(BIN)/python benchmarks/bifurcations.py
	$(BIN)/python benchmarks/long_runs.py
	$(BIN)/python benchmarks/opencl.py

# For a machine with an NVIDIA GPU and no network: it uses PYTHON as it is, and installs nothing.
gpu-check:
	$(PYTHON) tools/gpu_check.py $(GPU_CHECK_ARGS)

notebooks: .venv/extra-notebooks
	$(BIN)/jupyter-execute notebooks/*.ipynb

# The manual, as a site in build/site. Any warning fails it, as for a broken link or docstring.
docs: .venv/extra-docs
	$(BIN)/mkdocs build --strict

# These two also need clang-format. `lint` needs clang-tidy, a C++ compiler, an OpenCL device and
# Clang's OpenMP libraries too.
lint: .venv/extra-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python tools/lint_c.py

format: .venv/extra-lint
	$(BIN)/ruff format .
	clang-format -i $(shell find benchmarks csrc kernels tests -name '*.[ch]')

# An sdist, and from it a wheel for old and new Linux. It needs micromamba.
dist: .venv/dist-tools
	PYTHON=$(BIN)/python tools/make_dist.sh
	$(BIN)/python tools/check_dist.py

# Each installs into an empty environment, and runs a product, a solve and a chart there.
check-wheel check-sdist: dist
check-wheel check-sdist check-git: .venv/build-tools
	PYTHON=$(BIN)/python tools/check_install.sh $(@:check-%=%)

check-aarch64: .venv/build-tools
	PYTHON=$(BIN)/python tools/check_aarch64.sh $(PYTEST_ARGS)

# These two need micromamba. The first compiles and links, and runs nothing for macOS.
check-macos: .venv/extra-plot
	PYTHON=$(BIN)/python tools/check_macos.sh

check-workflow:
	tools/conda_forge.sh build/actionlint actionlint
	build/actionlint/bin/actionlint .github/workflows/*.yml

# Two more implementations of OpenCL: Intel's for x86-64 CPUs, and Mesa's.
check-intel: .venv/extra-test
	PYTHON=$(BIN)/python tools/check_intel.sh $(PYTEST_ARGS)

check-mesa: .venv/extra-test
	tools/check_mesa.sh $(PYTEST_ARGS)

# A wheel for Windows in dist/windows, and tests of such a wheel under Wine.
.PHONY: dist-windows check-windows
dist-windows: .venv/windows-tools
	PYTHON=$(BIN)/python tools/build_windows.sh dist/windows

check-windows: .venv/windows-tools
	PYTHON=$(BIN)/python tools/check_windows.sh $(PYTEST_ARGS)

.venv/windows-tools: .venv/dist-tools
	$(PIP) "delvewheel>=1.10" "ziglang>=0.17"
	@touch $@

check-sanitizers: .venv/extra-test
	PYTHON=$(BIN)/python tools/check_sanitizers.sh $(PYTEST_ARGS)

FUZZ_SECONDS ?= 600
fuzz: .venv/extra-test
	$(BIN)/python tests/support/fuzz/run.py $(FUZZ_SECONDS)

# The extension as it was built, with the oldest NumPy and tqdm that pyproject.toml allows.
OLDEST := $(subst >=,==,$(shell sed -n 's/^dependencies = .\(.*\)./\1/p' pyproject.toml | tr -d ,))
check-oldest: .venv/extra-test
	$(PIP) --upgrade --only-binary :all: --target build/oldest $(OLDEST)
	PYTHONPATH=$(abspath build/oldest) $(BIN)/python -m pytest -q $(or $(PYTEST_ARGS),$(NUMPY_TESTS))

clean:
	rm -rf .venv build dist hpdev.egg-info hpdev/*.so

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "hpdev needs Python 3.11 or later: try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv || { rm -rf .venv; exit 1; }

# Without isolation, NumPy's headers stay in one place, and only what changed is compiled again.
.venv/build-tools: pyproject.toml | $(BIN)/python
	$(PIP) "setuptools>=70.1" "numpy>=2.0"
	@touch $@

.venv/dist-tools: .venv/build-tools
	$(PIP) "build>=1.4" "auditwheel>=6.4" patchelf
	@touch $@

.venv/extra-%: .venv/build-tools $(CORE)
	$(PIP) --no-build-isolation --editable ".[$*]"
	@$(BIN)/python -c 'import hpdev; hpdev.show_config()' | grep "without OpenMP" || true
	@touch $@
