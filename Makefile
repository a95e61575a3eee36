BUILD ?= build
PREFIX ?= /usr/local
CMAKE_OPTIONS ?=

.PHONY: demo demo-vm build python test test-sanitized test-threads fuzz sweep lint bench configure install deb wheel

demo: build
	$(CC) -O1 examples/crackme.c -o $(BUILD)/crackme
	$(BUILD)/bin/clew solve $(BUILD)/crackme --find-output 'Access granted' --output $(BUILD)/demo

demo-vm: build
	scripts/install-packages vm
	$(CC) -O1 -static examples/terminal_request.c -o $(BUILD)/terminal_request
	$(BUILD)/bin/clew vm snapshot $(BUILD)/demo-guest $(BUILD)/terminal_request
	$(BUILD)/bin/clew vm solve $(BUILD)/demo-guest --stdin 8 --find n_null_open --no-confirm --output $(BUILD)/demo-vm
	$(BUILD)/bin/clew vm confirm $(BUILD)/demo-vm

configure:
	scripts/install-packages build
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_OPTIONS)

build: configure
	cmake --build $(BUILD) --target clew

python: configure
	cmake --build $(BUILD) --target clew clew_python

test: configure
	scripts/install-packages test vm packages
	$(MAKE) $(BUILD)/ray/bin/ray
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)

# The Python that the tests and benchmarks of --cluster use.
$(BUILD)/ray/bin/ray:
	python3 -m venv $(BUILD)/ray
	$(BUILD)/ray/bin/pip install --quiet --no-compile "$$(sed -n 's/^cluster = \["\(.*\)"\]$$/\1/p' pyproject.toml)"

# GCC 12's leak checker can crash on the thread-local data of Z3, which is loaded at run time.
test-sanitized:
	ASAN_OPTIONS=intercept_tls_get_addr=0 $(MAKE) test BUILD=$(BUILD)/sanitized \
	  CMAKE_OPTIONS=-DCLEW_SANITIZE=address,undefined

# GCC 12's ThreadSanitizer knows only the layout of memory that is not randomised.
test-threads:
	TSAN_OPTIONS=halt_on_error=1 setarch -R $(MAKE) test BUILD=$(BUILD)/threads CMAKE_OPTIONS=-DCLEW_SANITIZE=thread

fuzz: build
	scripts/install-packages test vm fuzz
	$(MAKE) -f tests/fuzz/Makefile BUILD=$(BUILD)
	CLEW=$(abspath $(BUILD))/bin/clew python3 -B tests/fuzz/run.py $(abspath $(BUILD))-fuzz $(FUZZ_OPTIONS)

sweep: configure
	scripts/install-packages test
	cmake --build $(BUILD) --target sweep

lint: configure
	scripts/install-packages test lint
	scripts/lint $(BUILD)

bench: build
	scripts/install-packages test bench
	python3 bench/run.py --clew $(BUILD)/bin/clew --scratch $(BUILD)/bench $(BENCH_OPTIONS)

install: python
	cmake --install $(BUILD) --prefix $(PREFIX) --strip

deb: python
	scripts/install-packages packages
	cpack --config $(BUILD)/CPackConfig.cmake

# Builds the sdist, and the wheel from that.
wheel:
	scripts/install-packages build packages
	python3 -m venv $(BUILD)/wheel-tools
	$(BUILD)/wheel-tools/bin/pip install --quiet build
	$(BUILD)/wheel-tools/bin/python -m build --outdir $(BUILD)/dist
