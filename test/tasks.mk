# Tests, benchmarks and packages. Each target that needs a server starts and removes its own.

export PG_CONFIG

# Debian's own interpreter is the one that sees its psycopg package.
export TEST_PYTHON ?= /usr/bin/python3

# SET="name=value ..." changes the server's settings.
CLUSTER_RUN = test/tools/cluster run $(SET:%=-c %)
NEED = test/tools/install-packages
TALLY = test/tools/tally
WITH_PEERS = test/bench/with-peers

.PHONY: deps demo test core-test regress server-test slow-test upgrade-test sanitize fuzz cross valgrind \
	versions lint format bench quick quick-stop accept dist deb package-test

deps:
	@$(NEED) server

demo: deps
	@mkdir -p build
	@$(CLUSTER_RUN) psql -Xq -v ON_ERROR_STOP=1 -P pager=off \
		-v report='$(CURDIR)/build/report.html' <test/demo/demo.sql

# Tests

test:
	@$(NEED) server test
	@$(TALLY) core-test regress server-test

core-test:
	@$(MAKE) -C test/core check

# REGRESS="name ..." picks tests.
regress: deps
	@rm -f regression.diffs
	@$(CLUSTER_RUN) $(MAKE) -s installcheck || { cat regression.diffs; false; }

# ONLY="part ..." picks tests by name. The docs' examples are among them, as test_docs.
server-test slow-test:
	@$(NEED) server test
	@$(TEST_PYTHON) test/server/run.py $(if $(filter slow-test,$@),--slow) $(ONLY)

# The commit that was released as 0.1.0.
RELEASED = ba96ccd

upgrade-test:
	@$(NEED) server test archive
	@release=$$(test/tools/build-release $(RELEASED)) && \
		$(TEST_PYTHON) test/server/upgrade.py "$$release"

sanitize:
	@$(MAKE) -k -C test/core sanitize

fuzz:
	@$(NEED) fuzz
	@$(MAKE) -C test/core fuzz

cross:
	@$(NEED) cross
	@$(MAKE) -k -C test/core cross

valgrind:
	@$(NEED) server valgrind
	@test/tools/valgrind $(MAKE) -s regress SET=jit=off

versions:
	@$(TALLY) pg14 pg15 pg16 pg17 pg18

pg14 pg15 pg16 pg17 pg18:
	@$(NEED) server test
	@test/tools/with-postgres $@ $(MAKE) -k regress server-test

# Linters

LINTERS = $(addprefix lint-,warnings layers clang-format clang-tidy shellcheck ruff)

lint:
	@$(TALLY) $(LINTERS)

$(LINTERS) format:
	@$(NEED) server lint
	@test/tools/lint $(@:lint-%=%) $(FILES)

# Benchmarks. DATA is a folder of ADBench's .npz files; ONLY picks workloads by name.

CHART = build/performance.svg
WORKLOADS = --data '$(DATA_FOLDER)' --only $(ONLY) $(if $(SEED),--seed $(SEED))

# SUITES="name ..." picks files of test/bench/suites.
bench: deps
	@$(CLUSTER_RUN) $(WITH_PEERS) test/bench/bench.py $(WORKLOADS) --chart $(CHART) --suites $(SUITES)

# ARGS=--help lists more options.
quick: deps
	@$(WITH_PEERS) test/bench/quick.py $(WORKLOADS) --set $(SET) $(ARGS)

quick-stop:
	@test/tools/cluster stop "$$(readlink .bench-server)" && rm .bench-server

accept: deps
	@$(CLUSTER_RUN) $(WITH_PEERS) test/bench/accept.py \
		$(if $(DATA_FOLDER),--data '$(DATA_FOLDER)') $(if $(ELKI),--elki '$(ELKI)')

# Packages

DIST = build/lof-$(EXTVERSION).zip

dist:
	@mkdir -p build
	git archive --prefix=lof-$(EXTVERSION)/ -o $(DIST) HEAD

deb:
	@$(NEED) server deb
	@test/tools/build-deb $(EXTVERSION)

package-test: dist
	@$(NEED) server test deb archive
	@test/tools/package-test $(EXTVERSION)
