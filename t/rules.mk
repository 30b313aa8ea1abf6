TEST_PACKAGES += check gawk jq rsync time procps git

# Each file of t/unit/ is one Check suite, and one program.
UNIT_SOURCES := $(filter-out t/unit/main.c,$(wildcard t/unit/*.c))
UNIT_ARCHIVES := $(fs_A) $(xinstrument_A) $(READER_ARCHIVES) $(record_A) $(trace_A)
$(foreach source,$(UNIT_SOURCES),$(call program,$(source:.c=),$(source) t/unit/main.c,$(UNIT_ARCHIVES)))
$B/t/unit/%: FILE_LIBS = $(call module_libs,check)
TEST_PRODUCTS += $(UNIT_SOURCES:%.c=$B/%)

$(call program,t/page/attach,t/page/attach.c,$(UNIT_ARCHIVES))
TEST_PRODUCTS += $B/t/page/attach

# `make check` leaves out the scripts that start a job or a browser, and those that need long traces.
SLOW_TESTS = $(shell grep -lE 'mpi/lib|pvm/lib|page/lib|mpirun|mpicc|pvmd' t/[0-9]*.sh | tr '\n' '|')1050-memory|2020-stress

# `make sanitize` builds twice more, with clang, and runs the tests under its sanitizers: under ASan and UBSan
# all but those that run the build itself, and under TSan those of what has threads.
sanitized = $(MAKE) --no-print-directory B=$B/$1 CC=clang CFLAGS='-O1 -gline-tables-only -fsanitize=$2 -fno-sanitize-recover=all' test
THREADED_TESTS = 6025-sharing mount looking unit/lines stress cache 2030-views several 3000-record
PACKAGES_FOR_cross = gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user gawk python3
ifndef AFTER_SETUP
.PHONY: sanitize sanitize-address sanitize-thread cross
cross:
	+@t/tools/cross.sh $B/aarch64
sanitize:
	@$(MAKE) --no-print-directory sanitize-address && $(MAKE) --no-print-directory sanitize-thread
sanitize-address:
	+@$(call sanitized,address,address -fsanitize=undefined) T='$T' WITHOUT='install|5060-real-programs$(if $(WITHOUT),|$(WITHOUT))'
sanitize-thread:
	+@$(call sanitized,thread,thread) T='$(or $T,$(THREADED_TESTS))'
endif
