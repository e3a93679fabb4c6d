# `make run` and `make test` each set up all they need. PYTHON picks the interpreter for .venv.
PYTHON ?=
BIN := .venv/bin
INSTALLED := .venv/.installed

# Linux draws on a virtual screen, so that tests need no display and disturb none.
ifeq ($(shell uname -s),Linux)
ON_SCREEN := env -u WAYLAND_DISPLAY QT_QPA_PLATFORM=xcb xvfb-run -a -s "-screen 0 1600x1000x24"
endif

.PHONY: run test lint benchmarks reference setup system

run: setup
	$(BIN)/python main.py $(ARGS)

test: lint
	$(ON_SCREEN) $(BIN)/python -m pytest $(ARGS)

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

system:
	@PYTHON="$(PYTHON)" sh scripts/system-packages.sh

$(INSTALLED): pyproject.toml constraints.txt | system
	@PYTHON="$(PYTHON)" sh scripts/make-venv.sh
	$(BIN)/python -m pip install -q --disable-pip-version-check -c constraints.txt -e ".[dev]"
	@touch $@
