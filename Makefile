# Meson does the building. These are the commands that people type.
PREFIX ?= /usr/local
# Debian's Python, which sees the packages that tools/install-packages installs.
PYTHON ?= /usr/bin/python3
SANITIZE = -Dtests=true -Dwerror=true -Doptimization=1 -Db_lto=false -Db_sanitize=address,undefined \
	-Dc_args=-fno-sanitize-recover=all

.PHONY: all install demo test test-build lint check-examples bench oracle matrix fuzz sweep-decoder dist \
	check-dist deb clean

all:
	@test -e build/build.ninja || { tools/install-packages build && meson setup build; }
	@ninja -C build

install: all
	meson configure build --prefix='$(abspath $(PREFIX))'
	meson install -C build

demo: all
	@tools/demo $(if $(FILE),'$(FILE)')

test:
	@tools/install-packages build test
	@tools/get-qemu >/dev/null
	@$(MAKE) --no-print-directory all test-build
	$(PYTHON) -m pytest -n auto $(TESTS)

test-build:
	@test -e build-test/build.ninja || meson setup build-test $(SANITIZE)
	@ninja -C build-test

lint:
	@tools/install-packages build test lint
	@$(MAKE) --no-print-directory test-build
	tools/lint

check-examples: all
	@tools/install-packages test examples deb
	tools/check-examples $(PAGES)

bench: all
	@tools/install-packages test bench
	@ninja -C build tracers
	PYTHONPATH=tools $(PYTHON) -m bench.run $(BENCH)

oracle: all
	@tools/install-packages test
	@ninja -C build tracers
	PYTHONPATH=tools $(PYTHON) -m oracle.execution $(if $(ONLY),--only '$(ONLY)')

matrix: all
	@tools/install-packages test
	PYTHONPATH=tools $(PYTHON) -m oracle.matrix $(if $(ONLY),--only '$(ONLY)')

fuzz:
	@tools/install-packages build test fuzz
	tests/fuzz/run $(FUZZ)

sweep-decoder: all
	@tools/install-packages test
	tests/isa/sweep-decoder

dist:
	@tools/install-packages dist
	packaging/build-static amd64
	packaging/build-static arm64

check-dist: all dist
	@tools/install-packages test
	packaging/check-static

deb:
	@tools/install-packages build deb
	packaging/build-deb

clean:
	rm -rf build build-* dist
