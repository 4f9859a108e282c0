# Every target first installs the Debian packages that it needs and that are missing.
JOBS ?= $(shell nproc)
PYTHON := build/tools/bin/python
BUILD := cmake --build --parallel $(JOBS) --preset
CARGO := cd tests/interop && PATH=/usr/bin:$$PATH CARGO_TARGET_DIR=$(CURDIR)/build/interop cargo

.PHONY: all demo python test check lint format bench fuzz emulated interop packages races clean test-tools

all:
	@scripts/setup.sh build
	@test -f build/build.ninja || cmake --preset release
	$(BUILD) release

# Clang times itself on one of our files, and Assay says where that time went.
demo: all
	@scripts/setup.sh demo
	@mkdir -p build/demo
	clang++-16 -std=c++20 -O2 -Iinclude -Isrc -ftime-trace -c src/model/builders/nesting.cc -o build/demo/clang.o
	build/bin/assay build/demo/clang.json

# Leaves the package in build/python. To install it, use pip.
python: all
	@scripts/setup.sh python
	@test -d build/python || cmake --preset release -DASSAY_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(PYTHON)
	$(BUILD) release

test: check races lint

# Every test runs twice: as released, and under ASan and UBSan.
check: test-tools python
	@test -f build/debug/build.ninja || cmake --preset debug
	$(BUILD) release --target unit_tests simdjson_pass workload zone_cost capture_tests
	$(BUILD) debug --target assay_cli unit_tests
	build/bin/unit_tests --gtest_brief=1
	seq 0 7 | xargs -P $(JOBS) -I % env GTEST_TOTAL_SHARDS=8 GTEST_SHARD_INDEX=% build/debug/bin/unit_tests --gtest_brief=1
	ASSAY=build/debug/bin/assay $(PYTHON) -m pytest -n $(JOBS) tests/cli
	$(PYTHON) -m pytest -n $(JOBS) tests

# The tests that use threads, under TSan. Some kernels lay memory out in a way that it cannot start with.
races: test-tools
	@test -f build/threads/build.ninja || cmake --preset threads
	$(BUILD) threads --target assay_cli
	ASSAY=build/threads/bin/assay $(PYTHON) -m pytest -n $(JOBS) tests/threads

lint: test-tools python
	scripts/lint.sh

format: test-tools
	scripts/lint.sh --fix

# TRACES="a.json b.json" measures your own files.
bench: python
	@scripts/setup.sh bench hta
	$(BUILD) release --target simdjson_pass workload zone_cost
	$(PYTHON) bench/run.py $(TRACES)

# A .deb and a tarball, in build/packages.
packages: all
	@scripts/setup.sh packages
	cd build && cpack

# Ten minutes of processor time for each target. FUZZ="--seconds 60 pprof" is shorter.
fuzz: test-tools all
	@test -f build/fuzz/build.ninja || cmake --preset fuzz
	$(BUILD) fuzz --target fuzz
	$(PYTHON) tests/fuzz/run.py $(FUZZ)

# Runs tests as Arm64, and on an x86-64 that has no AVX2, in QEMU.
emulated: test-tools all
	@scripts/setup.sh emulated
	scripts/emulate.sh

# Compares Assay with Katra's own crates, which cargo fetches.
interop: test-tools all
	@scripts/setup.sh interop
	$(CARGO) clippy --quiet -- --deny warnings
	$(CARGO) build --quiet --release
	$(PYTHON) -m pytest -n $(JOBS) tests/interop
	$(PYTHON) bench/run.py --only interop

test-tools:
	@scripts/setup.sh build demo bench packages test python

clean:
	rm -rf build
