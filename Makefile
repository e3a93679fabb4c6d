# `make run` and `make test` each set up all they need. PYTHON picks the interpreter for .venv.
PYTHON ?=
BIN := .venv/bin
INSTALLED := .venv/.installed
RUNNABLE := .venv/.runnable
INSTALL := $(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt

# Linux draws on a virtual screen, so that tests need no display and disturb none.
ifeq ($(shell uname -s),Linux)
ON_SCREEN := env -u WAYLAND_DISPLAY QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1600x1000x24"
endif
PYTEST := OMP_NUM_THREADS=1 $(ON_SCREEN) $(BIN)/python -m pytest

.PHONY: run test test-library test-window lint benchmarks reference setup gpu system

run: $(RUNNABLE)
	$(BIN)/python main.py $(ARGS)

# The window's tests and the rest run side by side, unless ARGS picks some.
test: lint
ifdef ARGS
	$(PYTEST) $(ARGS)
else
	@$(MAKE) --no-print-directory -k -j2 test-library test-window
endif

# The two take about as long as each other.
test-library: setup
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --ignore tests/studio --ignore tests/compose

test-window: setup
	$(PYTEST) tests/compose tests/studio

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: setup
	$(BIN)/python benchmarks/all.py $(ARGS)

reference: setup
	$(BIN)/python scripts/make_reference.py

setup: $(INSTALLED)

# Swap torch's CPU build for PyPI's, which on Linux has CUDA, and add MuJoCo Warp.
gpu: $(RUNNABLE)
	$(INSTALL) "$$(sed -n 's/^torch==/torch===/p' constraints.txt)" -e ".[gpu]"

system:
	@PYTHON="$(PYTHON)" sh scripts/system-packages.sh

$(RUNNABLE): pyproject.toml constraints.txt | system
	@PYTHON="$(PYTHON)" sh scripts/make-venv.sh
	@sh scripts/cpu-torch.sh
	$(INSTALL) -e .
	@touch $@

$(INSTALLED): $(RUNNABLE)
	$(INSTALL) -e ".[dev]"
	@touch $@
