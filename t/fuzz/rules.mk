# `make fuzz` builds the targets apart, with clang and its sanitizers. T=NAME picks one; FUZZ_SECONDS is for each.
TEST_PACKAGES += clang libclang-rt-dev
FUZZ_TARGETS := $(basename $(wildcard t/fuzz/*.c))
FUZZ_FLAGS = -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all \
	-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
$(foreach target,$(FUZZ_TARGETS),$(call program,$(target),$(target).c,$(UNIT_ARCHIVES)))
$B/t/fuzz/%: FILE_LIBS = -fsanitize=fuzzer

ifndef AFTER_SETUP
.PHONY: fuzz
fuzz: $B/bin/aimsfs
	@$(MAKE) --no-print-directory B=$B/fuzz CC=clang CFLAGS='$(FUZZ_FLAGS)' $(FUZZ_TARGETS:%=$B/fuzz/%)
	@BUILD=$(abspath $B) t/fuzz/run.sh $(or $T,$(notdir $(FUZZ_TARGETS)))
endif
