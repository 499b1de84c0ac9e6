# Tests, benchmarks and packages. Each target starts and removes its own server.

export PG_CONFIG

.PHONY: regress

# make regress [REGRESS="name ..."]
regress:
	@rm -f regression.diffs
	@test/tools/cluster run $(MAKE) -s installcheck || { cat regression.diffs; false; }
