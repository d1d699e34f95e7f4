# `make && sudo make install`, with PG_CONFIG and DESTDIR as in every extension.
# Only install, installcheck and uninstall touch your PostgreSQL; all else runs on a private copy.

PG_CONFIG ?= pg_config
PYTHON ?= python3
export PG_CONFIG PYTHON

SHELL := bash
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

VERSION := $(shell sed -n "s/^default_version = '\(.*\)'/\1/p" objectid.control)
PG_MAJOR := $(shell $(PG_CONFIG) --version 2>/dev/null | sed -E 's/^PostgreSQL ([0-9]+).*/\1/')
SOURCES := Cargo.toml Cargo.lock sql/objectid.sql $(shell find src -name '*.rs')
UPGRADE_SCRIPTS := $(wildcard sql/objectid--*--*.sql)
LIBRARY := build/pg$(PG_MAJOR)/objectid.so
PROGRAM := build/objectid-migrate
# Compiles in a fifth of the time and checks for overflow, so the demo and the tests use it.
DEBUG_PROGRAM := build/debug/objectid-migrate
PROGRAM_SOURCES := Cargo.toml Cargo.lock migrate/Cargo.toml sql/portable.sql \
	$(shell find migrate/src src/id -name '*.rs')
PROGRAM_FLAGS := --locked --package objectid-migrate --target-dir target/migrate

CARGO := PGRX_PG_CONFIG_PATH='$(PG_CONFIG)' cargo
CARGO_FLAGS := --release --locked --no-default-features --features pg$(PG_MAJOR) --target-dir target
ifeq ($(filter 15 16 17 18,$(PG_MAJOR)),)
# From 19, pgrx asks for Rust 1.96, but builds with 1.95.
CARGO_FLAGS += --ignore-rust-version
endif
SQLX_EXAMPLE := examples/drivers/sqlx/Cargo.toml
NODE_EXAMPLES := examples/drivers/node
NODE_BIN := $(NODE_EXAMPLES)/node_modules/.bin
GO_PACKAGES := ./examples/drivers/pgx ./tests/drivers
FUZZ_SECONDS ?= 60
VENV := build/venv
PYTEST := $(VENV)/bin/python -m pytest $(PYTEST_FLAGS)

# On macOS cargo writes a .dylib, but PostgreSQL looks for that suffix only from 16.
CARGO_SUFFIX := $(if $(filter Darwin,$(shell uname)),dylib,so)
SERVER_SUFFIX := $(if $(filter 15,$(PG_MAJOR)),so,$(CARGO_SUFFIX))
INSTALLED_LIBRARY = $(LIBRARY_DIR)/objectid.$(SERVER_SUFFIX)
LIBRARY_DIR = $(DESTDIR)$(shell $(PG_CONFIG) --pkglibdir)
EXTENSION_DIR = $(DESTDIR)$(shell $(PG_CONFIG) --sharedir)/extension

GOALS := all install demo psql test test-migration test-operations test-package lint bench package \
	valgrind test-mongodb test-drivers test-portable test-timescaledb test-citus installcheck deb tarball \
	test-container
.PHONY: $(GOALS) migrate dist uninstall fuzz clean setup

# Building and installing only name the system packages that they lack.
NEED := tools/need
all install migrate: NEED := tools/need --check

ifeq ($(PG_MAJOR),)

# Without pg_config nothing below can be named: get it, then start again.
$(GOALS): setup
	@$(MAKE) --no-print-directory $@
setup:
	@$(NEED) postgresql
uninstall:
	$(error $(PG_CONFIG) was not found; set PG_CONFIG)

else

all: $(LIBRARY)

# Up to date after `make`, so `sudo make install` needs no Rust.
$(LIBRARY): $(SOURCES)
	@$(NEED) build
	@mkdir -p $(@D)
	$(CARGO) build $(CARGO_FLAGS)
	install -m 755 target/release/libobjectid.$(CARGO_SUFFIX) $@

install: $(LIBRARY)
	mkdir -p '$(LIBRARY_DIR)' '$(EXTENSION_DIR)'
	install -m 755 $(LIBRARY) '$(INSTALLED_LIBRARY)'
	install -m 644 objectid.control $(UPGRADE_SCRIPTS) '$(EXTENSION_DIR)/'
	install -m 644 sql/objectid.sql '$(EXTENSION_DIR)/objectid--$(VERSION).sql'

installcheck:
	@tools/installcheck

uninstall:
	rm -f '$(INSTALLED_LIBRARY)' '$(EXTENSION_DIR)/objectid.control' '$(EXTENSION_DIR)'/objectid--*.sql

setup: $(LIBRARY)
	@tools/need server

$(VENV)/bin/pip:
	@tools/need venv
	"$$PYTHON" -m venv $(VENV)

$(VENV)/lint $(VENV)/migration: $(VENV)/test
$(VENV)/lint: $(VENV)/migration
$(VENV)/test $(VENV)/migration $(VENV)/lint: $(VENV)/%: tests/requirements/%.txt | $(VENV)/bin/pip
	@echo "Installing the Python packages of $< into $(VENV)"
	$(VENV)/bin/pip install --quiet --requirement $<
	@touch $@

demo: setup $(DEBUG_PROGRAM)
	@python3 -m tools.demo

psql: setup $(DEBUG_PROGRAM)
	@python3 -m tools.demo --interactive

test: setup $(DEBUG_PROGRAM) $(VENV)/test
	@tools/need test
	cargo test --locked --no-default-features --quiet
	$(PYTEST) tests/extension tests/planner tests/bench tests/migration/files

test-drivers: setup $(VENV)/migration
	@tools/need migration
	$(PYTEST) tests/drivers

test-migration: test-mongodb test-drivers

test-mongodb: setup $(DEBUG_PROGRAM) $(VENV)/test
	@tools/need mongodb
	$(PYTEST) tests/migration/mongodb

test-package: $(PROGRAM)
test-operations test-package test-portable: test-%: setup $(VENV)/test
	@tools/need $*
	$(PYTEST) tests/$*

# For a PG_CONFIG that has TimescaleDB's Community edition, which Debian does not package.
test-timescaledb: setup $(VENV)/test
	$(PYTEST) tests/neighbours/test_{timescaledb,timescaledb_schema,edges,compression,compressed_edges}.py

# Likewise for a PG_CONFIG that has Citus.
test-citus: setup $(VENV)/test
	$(PYTEST) tests/neighbours/test_citus.py

valgrind: setup $(VENV)/test
	@tools/need valgrind
	OBJECTID_VALGRIND=1 $(PYTEST) tests/extension/test_{sql,binary,encodings,index_methods}.py \
		tests/extension/test_plain_json.py::test_random_documents_give_pythons_values_in_either_form \
		tests/planner/test_{forms,views,own_structures,text}.py

lint: $(VENV)/lint $(NODE_EXAMPLES)/node_modules/ready
	@tools/need build migrate lint
	cargo fmt --check --all
	cargo clippy $(PROGRAM_FLAGS) -- --deny warnings
	$(CARGO) clippy $(CARGO_FLAGS) --all-targets -- --deny warnings
	@# Code that names one version would leave a later one with an earlier one's branch.
	! grep -rnE 'feature = "pg[0-9]+"' src
	cargo fmt --check --manifest-path fuzz/Cargo.toml
	cargo clippy --locked --manifest-path fuzz/Cargo.toml -- --deny warnings
	cargo fmt --check --manifest-path $(SQLX_EXAMPLE)
	cargo clippy --locked --manifest-path $(SQLX_EXAMPLE) --target-dir build/sqlx -- --deny warnings
	grep -rlE '^#!.*(ba)?sh$$' .ci tools | xargs shellcheck
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(NODE_BIN)/biome ci --error-on-warnings
	$(NODE_BIN)/tsc --project $(NODE_EXAMPLES)
	rubocop --cache false examples/drivers/rails
	! gofmt -d $(GO_PACKAGES) | grep .
	GO111MODULE=off GOPATH=/usr/share/gocode go vet $(GO_PACKAGES)
	javac -Xlint:all,-path -Werror -cp /usr/share/java/postgresql.jar -d build/java examples/drivers/*.java

bench: setup $(PROGRAM) $(VENV)/test
	@tools/need valgrind locales
	$(VENV)/bin/python -m bench $(BENCH_FLAGS)

package: deb tarball

deb: $(LIBRARY) $(PROGRAM)
	@tools/need deb
	tools/package deb

tarball: $(LIBRARY) $(PROGRAM)
	tools/package tarball

test-container: $(VENV)/test
	@tools/need container
	$(PYTEST) tests/container

endif

# The program brings its own libpq, so these need no pg_config.
migrate: $(PROGRAM)

$(PROGRAM): PROFILE := release
$(DEBUG_PROGRAM): PROFILE := dev
$(PROGRAM) $(DEBUG_PROGRAM): $(PROGRAM_SOURCES)
	@$(NEED) migrate
	@mkdir -p $(@D)
	cargo build $(PROGRAM_FLAGS) --profile $(PROFILE)
	install -m 755 target/migrate/$(PROFILE:dev=debug)/objectid-migrate $@

dist:
	@tools/need dist
	@mkdir -p dist
	git archive --prefix=objectid-$(VERSION)/ --output=dist/objectid-$(VERSION).zip HEAD

# Not in .ci/run, because Debian unstable changes from day to day.
DEBIAN_PG_CONFIG = /usr/lib/postgresql/$(1)/bin/pg_config
.PHONY: test-unstable test-in-chroot
test-unstable:
	tools/unstable make test PG_CONFIG=$(call DEBIAN_PG_CONFIG,19) PYTEST_FLAGS='$(PYTEST_FLAGS)'
	tools/unstable make test-in-chroot PG_CONFIG=$(call DEBIAN_PG_CONFIG,18) \
		NEW_PG_CONFIG=$(call DEBIAN_PG_CONFIG,19) PYTEST_FLAGS='$(PYTEST_FLAGS)'

test-in-chroot: setup $(VENV)/test
	$(PYTEST) tests/neighbours/test_{timescaledb,timescaledb_schema,edges,pg_hint_plan}.py \
		tests/operations/test_pg_upgrade.py

# Only Debian unstable has pg_partman 5 and mongo_fdw. MongoDB runs outside its chroot.
.PHONY: test-neighbours test-neighbours-in-chroot
test-neighbours: $(VENV)/test
	$(VENV)/bin/python -m tests.neighbours.with_mongodb tools/unstable make test-neighbours-in-chroot \
		PG_CONFIG=$(call DEBIAN_PG_CONFIG,18) PYTEST_FLAGS='$(PYTEST_FLAGS)'

test-neighbours-in-chroot: setup $(VENV)/test
	@tools/need neighbours
	$(PYTEST) tests/neighbours/test_{pg_partman,mongo_fdw}.py

# The parsers have no unsafe code, so no sanitizer is needed, and stable Rust will do.
fuzz:
	for parsers in parsers program; do \
		"$$(tools/fetch cargo-fuzz)/cargo-fuzz" run --sanitizer none $$parsers -- \
			-dict=fuzz/tokens.dict -max_len=128 -max_total_time=$(FUZZ_SECONDS) || exit; \
	done

# All that .ci/run leaves out, and that needs no server of your own making.
.PHONY: test-release
test-release:
	$(MAKE) --keep-going --jobs=1 fuzz test-neighbours test-unstable test-container valgrind

# Unless it is given a schema engine, Prisma downloads one, which `generate` does not use.
$(NODE_EXAMPLES)/node_modules/ready: $(NODE_EXAMPLES)/package-lock.json $(NODE_EXAMPLES)/prisma/schema.prisma
	@tools/need node
	cd $(NODE_EXAMPLES) && npm ci --loglevel=error
	CHECKPOINT_DISABLE=1 PRISMA_SCHEMA_ENGINE_BINARY=/bin/false \
		$(NODE_BIN)/prisma generate --config $(NODE_EXAMPLES)/prisma/prisma.config.ts
	@touch $@

clean:
	rm -rf build dist target fuzz/target $(NODE_EXAMPLES)/{node_modules,prisma/generated}
