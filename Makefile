EXTENSION = lof
EXTVERSION := $(shell sed -n "s/^default_version *= *'\(.*\)'/\1/p" lof.control)

MODULE_big = lof
CORE_OBJS = $(patsubst %.c,%.o,$(sort $(wildcard src/core/*/*.c)))
OBJS = $(CORE_OBJS) $(patsubst %.c,%.o,$(sort $(wildcard src/pg/*/*.c)))
EXTRA_CLEAN = $(OBJS:.o=.d) build test/core/build

REGRESS = $(filter-out lof--%,$(basename $(notdir $(sort $(wildcard sql/*.sql)))))
REGRESS_OPTS = --load-extension=lof

# No contraction: a fused multiply-add would make scores depend on the instruction set.
PG_CPPFLAGS = -Isrc
PG_CFLAGS = -std=gnu11 -pthread -ffp-contract=off -fno-math-errno -fvisibility=hidden \
	-Wno-declaration-after-statement -MMD -MP
SHLIB_LINK = -lm

# The JIT has nothing to inline here, and its bitcode would ignore the flags above.
override with_llvm = no

# `make bench DATA=folder` names data sets, which PGXS would take for files to install.
DATA_FOLDER := $(if $(filter command line,$(origin DATA)),$(DATA))
override DATA = $(wildcard sql/lof--*.sql)

PG_CONFIG ?= pg_config
PGXS := $(wildcard $(shell $(PG_CONFIG) --pgxs 2>/dev/null))
ifneq ($(PGXS),)
include $(PGXS)
else
all install installcheck clean:
	$(error PostgreSQL's build files are missing: run `make deps`, or set PG_CONFIG)
endif

$(CORE_OBJS): override CFLAGS += -O3 -fno-wrapv -fstrict-aliasing -Wno-vla
src/pg/input/collect.o src/pg/input/float4_matrix.o: override CFLAGS += -O3

# 32-bit x86 would otherwise round in the x87's wider registers, and give other scores.
$(OBJS): override CFLAGS += $(if $(filter i%86,$(host_cpu)),-msse2 -mfpmath=sse)

# Progress notices would make the output depend on the machine's speed.
installcheck: export PGOPTIONS += -c lof.progress=off

-include $(OBJS:.o=.d)
include test/tasks.mk
