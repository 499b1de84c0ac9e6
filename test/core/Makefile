# Tests of src/core. They need a C compiler and no PostgreSQL.
#
#   make check      every test_*.c; `make run-NAME` runs test_NAME.c alone
#   make sanitize   under AddressSanitizer with UBSan, then under ThreadSanitizer
#   make cross      on an x86-64 CPU without AVX and on aarch64, under qemu-user
#   make fuzz       the model reader under libFuzzer: a short seeded run, or FUZZ_SECONDS=n
#
# support/harness.h lists the environment variables that choose tests, seeds and case counts.

SRC := ../../src
BUILD := build/native
CFLAGS := -O3
EMULATOR :=
CC_X86_64 := x86_64-linux-gnu-gcc
CC_AARCH64 := aarch64-linux-gnu-gcc

FLAGS = -std=gnu11 -D_GNU_SOURCE -pthread -ffp-contract=off -fno-math-errno -I$(SRC) \
        -Wall -Wextra $(CFLAGS)
TESTS := $(patsubst test_%.c,%,$(wildcard test_*.c))
PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard *.c))
OBJECTS := $(patsubst $(SRC)/%.c,$(BUILD)/%.o,$(wildcard $(SRC)/core/*/*.c)) \
           $(patsubst %.c,$(BUILD)/%.o,$(wildcard support/*.c))

# One job for each CPU, unless the caller has chosen.
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
RUN_ALL = $(JOBS) --no-print-directory --keep-going --output-sync=target $(TESTS:%=run-%)

# A smaller share of each property's cases, unless the caller has chosen.
share = LOF_TEST_PERCENT=$(or $(LOF_TEST_PERCENT),$(1))

.PHONY: check sanitize asan tsan cross cross-x86_64 cross-aarch64 fuzz run-fuzzer clean
.SECONDARY:

check:
	@$(MAKE) $(RUN_ALL)

sanitize: asan tsan

asan:
	@$(call share,25) ASAN_OPTIONS=abort_on_error=1 UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1 \
	    $(MAKE) $(RUN_ALL) BUILD=build/asan \
	    CFLAGS='-O2 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'

tsan:
	@$(call share,5) TSAN_OPTIONS=abort_on_error=1:halt_on_error=1 \
	    $(MAKE) $(RUN_ALL) BUILD=build/tsan CFLAGS='-O2 -g -fsanitize=thread'

cross: cross-x86_64 cross-aarch64

cross-x86_64:
	@$(call share,5) $(MAKE) $(RUN_ALL) BUILD=build/x86_64 CC=$(CC_X86_64) LDFLAGS=-static \
	    EMULATOR='qemu-x86_64 -cpu qemu64'

cross-aarch64:
	@$(call share,5) $(MAKE) $(RUN_ALL) BUILD=build/aarch64 CC=$(CC_AARCH64) LDFLAGS=-static \
	    EMULATOR=qemu-aarch64

fuzz:
	@$(MAKE) $(JOBS) --no-print-directory run-fuzzer BUILD=build/fuzz CC=clang \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

# A finding is left in $(BUILD): give its file to fuzz_model to repeat it.
run-fuzzer: $(BUILD)/fuzz_model $(BUILD)/fuzz_seeds
	@cd $(BUILD) && rm -rf corpus && mkdir corpus && (cd corpus && ../fuzz_seeds) && \
	    ./fuzz_model corpus -timeout=60 -verbosity=0 -print_final_stats=1 \
	    $(if $(FUZZ_SECONDS),-max_total_time=$(FUZZ_SECONDS),-seed=1 -runs=20000)
	@echo ok fuzz_model

$(BUILD)/fuzz_model: override LDFLAGS += -fsanitize=fuzzer

clean:
	rm -rf build

run-%: $(BUILD)/test_%
	@$(EMULATOR) $(abspath $<)

# support/host.c stands between the core and the two wrapped functions.
$(PROGRAMS): %: %.o $(OBJECTS)
	@$(CC) $(FLAGS) $(LDFLAGS) -Wl,--wrap=pthread_create,--wrap=pthread_join -o $@ $^ -lm

$(BUILD)/core/%.o: $(SRC)/core/%.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@$(CC) $(FLAGS) -MMD -MP -c -o $@ $<

-include $(wildcard $(BUILD)/*.d $(BUILD)/*/*.d $(BUILD)/core/*/*.d)
