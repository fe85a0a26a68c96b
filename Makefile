# make run               set up, build and run an example
# make test              set up and run everything that CI runs
# make build             build in place: the tree then runs with the PYTHONPATH below
# make lint, format      check or fix the style; `make tidy FILES=...` runs clang-tidy alone
# make test-page         test the inspector's page in Chromium, which apt-get installs if need be
# make generate          rewrite the files that come from the op tables
# make bench             print speeds beside NumPy, torch and plain C
# make conformance UPSTREAM=<checkout>   run PyPTO's own device tests (docs/conformance.md)
# make install PREFIX=   install libtilelab, tilelab.h and tilelab-exec
#
# VENV=path on the command line uses that environment as it is, and installs nothing in it.

PYTHON ?= python3
VENV := .venv
PREFIX ?= /usr/local
JOBS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)

BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)
IN_PLACE := PYTHONPATH="$(CURDIR)/python:$(CURDIR)/python/tilelab/compat/alias" "$(BIN)/python"
PARALLEL := --no-print-directory -j$(JOBS) $(if $(filter output-sync,$(.FEATURES)),-Otarget)

C_FOLDERS := $(wildcard include src bindings cli tests bench examples)
C_FILES := $(sort $(shell find $(C_FOLDERS) -name '*.[ch]' -not -path '*/build/*'))
FILES ?= $(filter %.c,$(C_FILES))

.DEFAULT_GOAL := build
.DELETE_ON_ERROR:
.PHONY: build build-sanitized run bench conformance generate install clean format lint lint-c-format \
	lint-python lint-generated tidy test test-c test-python test-packaging test-page chromium

# ---- Environment ----

ifneq ($(origin VENV),command line)
RUN_TOOLS := $(VENV)/.run-tools
DEV_TOOLS := $(VENV)/.dev-tools
requirements = $(shell sed -n '/^$(1) = \[/,/^\]/s/^ *\(".*"\),$$/\1/p' pyproject.toml)

$(RUN_TOOLS): pyproject.toml
	test -x $(VENV)/bin/pip || $(PYTHON) -m venv $(VENV)
	$(VENV)/bin/python -m pip install -q cmake ninja $(call requirements,dependencies)
	@touch $@

$(DEV_TOOLS): $(RUN_TOOLS)
	$(VENV)/bin/python -m pip install -q --no-compile $(call requirements,dev)
	@touch $@
endif

# ---- Builds ----

CONFIGURE = "$(BIN)/cmake" -S . -B $(@D) -G Ninja --log-level=WARNING \
	-DCMAKE_MAKE_PROGRAM="$(BIN)/ninja"
DEVELOPMENT := -DTILELAB_WERROR=ON -DTILELAB_TESTS=ON

build/dev/build.ninja: Makefile | $(RUN_TOOLS)
	$(CONFIGURE) $(DEVELOPMENT) -DTILELAB_PYTHON=ON -DPython_EXECUTABLE="$(BIN)/python"

# -O1 compiles fastest: without constant folding, the inlined SIMD kernels grow huge.
build/sanitized/build.ninja: Makefile | $(RUN_TOOLS)
	$(CONFIGURE) -DTILELAB_TESTS=ON -DTILELAB_SANITIZE=ON -DTILELAB_OPTIMIZE=-O1

build/release/build.ninja: Makefile | $(RUN_TOOLS)
	$(CONFIGURE) -DCMAKE_BUILD_TYPE=Release

build: build/dev/build.ninja
	@"$(BIN)/ninja" -C build/dev -j$(JOBS)

build-sanitized: build/sanitized/build.ninja
	@"$(BIN)/ninja" -C build/sanitized -j$(JOBS)

install: build/release/build.ninja
	@"$(BIN)/ninja" -C build/release -j$(JOBS)
	"$(BIN)/cmake" --install build/release --prefix "$(PREFIX)"

clean:
	rm -rf build dist python/tilelab/_engine*.so

# ---- Running ----

run: build
	@$(IN_PLACE) examples/compare_select.py

bench: build $(DEV_TOOLS)
	@$(IN_PLACE) -m bench $(ARGS)

conformance: build $(DEV_TOOLS)
	$(if $(UPSTREAM),,$(error name a PyPTO checkout: make conformance UPSTREAM=<checkout>))
	@$(IN_PLACE) -m tools.conformance "$(UPSTREAM)" $(ARGS)

generate: build $(DEV_TOOLS)
	$(IN_PLACE) tools/generate.py

# ---- Style ----

format: $(DEV_TOOLS)
	@"$(BIN)/clang-format" -i $(C_FILES)
	"$(BIN)/ruff" check -q --fix-only .
	"$(BIN)/ruff" format -q .

lint: $(DEV_TOOLS)
	@$(MAKE) $(PARALLEL) lint-c-format lint-python lint-generated tidy

lint-c-format: $(DEV_TOOLS)
	@"$(BIN)/clang-format" --dry-run --Werror $(C_FILES)

lint-python: $(DEV_TOOLS)
	"$(BIN)/ruff" format --check .
	"$(BIN)/ruff" check .
	"$(BIN)/mypy" $(wildcard python tools bench)

lint-generated: build $(DEV_TOOLS)
	$(IN_PLACE) tools/generate.py --check

# Ninja first brings the compilation database up to date with the files that exist.
tidy: build/dev/build.ninja $(DEV_TOOLS)
	@"$(BIN)/ninja" -C build/dev -j1 --quiet build.ninja
	@echo $(FILES) | xargs -n 4 -P $(JOBS) "$(BIN)/clang-tidy" -p build/dev --quiet

# ---- Tests ----

test: $(DEV_TOOLS)
	@$(MAKE) $(PARALLEL) lint-c-format lint-python lint-generated test-c test-python \
		test-packaging test-page tidy

test-c: build-sanitized
	"$(BIN)/ctest" --test-dir build/sanitized -j$(JOBS) --output-on-failure --no-tests=error

# tilelab-exec reads files from anywhere, so its tests get the sanitized build.
test-python: build build-sanitized $(DEV_TOOLS)
	TILELAB_EXEC=build/sanitized/tilelab-exec $(IN_PLACE) -m pytest -q -n $(JOBS) $(ARGS)

test-packaging: build $(DEV_TOOLS)
	$(IN_PLACE) -m pytest -q -m packaging tests/test_packaging.py

test-page: build chromium $(DEV_TOOLS)
	$(IN_PLACE) -m pytest -q -m page tests/page $(ARGS)

BROWSERS := chromium chromium-browser google-chrome chrome
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

chromium:
	@for name in $(BROWSERS); do command -v $$name >/dev/null && exit 0; done; \
	$(AS_ROOT) apt-get update -qq && $(AS_ROOT) env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends chromium fonts-dejavu-core
