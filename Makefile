# Builds the installed tree under build/. Each folder's rules.mk says what the folder makes and needs.
VERSION = 0.2.0
PREFIX = /usr/local
B = build
CFLAGS ?= -O2 -g
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes $(if $(WERROR),-Werror)
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -I$B/gen
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(FEATURE_FLAGS) $(FILE_FLAGS) -pthread
JOBS := $(shell nproc)

.PHONY: all setup test check lint format demo bench clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:
all:

# What a rules.mk adds to.
PRODUCTS :=      # files under $B/bin, $B/lib, $B/include and $B/share: all of them are installed
TEST_PRODUCTS := # what `make test` needs besides
PACKAGES := build-essential pkg-config
TEST_PACKAGES :=
LINT_PACKAGES := clang-format clang-tidy shellcheck mandoc
LINTS :=         # further targets of `make lint`
GENERATED :=     # files under $B/gen that sources include
LEFT_OUT :=
FEATURE_FLAGS :=

# `make setup GOAL` must look for libraries after it has installed them, so GOAL is left to a second make.
ifneq ($(filter setup,$(MAKECMDGOALS)),)
AFTER_SETUP := $(filter-out setup,$(MAKECMDGOALS))
endif

objects = $(patsubst %.c,$B/obj/%.o,$1)
built = $(call objects,$1) $(1:%=$B/lint/%.ok)
has_module = $(shell pkg-config --exists $1 2>/dev/null && echo 1)
has_header = $(shell $(CC) $(CPPFLAGS) $2 -include $1 -E -x c /dev/null >/dev/null 2>&1 && echo 1)
module_flags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $1 2>/dev/null))
module_libs = $(shell pkg-config --libs $1 2>/dev/null)

# $(call feature,NAME,FOUND,PACKAGE,what it is for) sets HAVE_NAME for make, and to 1 or 0 for C.
# `make HAVE_NAME=` leaves it out though it is found.
feature = $(eval HAVE_$1 := $2)$(eval PACKAGES += $3)$(eval FEATURE_FLAGS += -DHAVE_$1=$(if $(HAVE_$1),1,0))\
	$(if $(HAVE_$1),,$(eval LEFT_OUT += 'left out: $4 (install $3)'))

# $(call archive,NAME,SOURCES,LIBRARIES) makes $(NAME_A) from the sources. Programs that link it get the libraries.
archive = $(eval $1_A := $B/obj/lib$1.a)$(eval LIBS_OF_lib$1.a := $3)$(eval $B/obj/lib$1.a: $(call objects,$2))

# $(call program,PATH UNDER BUILD,SOURCES,ARCHIVES), with users before the archives that they use.
program = $(eval $B/$1: $(call objects,$2) $3 ; $$(LINK))
LINK = @mkdir -p $(@D) && echo link $@ && $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ -Wl,--as-needed \
	$(foreach archive,$(notdir $(filter %.a,$^)),$(LIBS_OF_$(archive))) $(FILE_LIBS) -lm

FOLDERS = monitor/trace monitor/guest monitor/record monitor/trial xinstrument filters viewers convert filters/commands fs \
	man packaging t t/mpi t/programs t/bench t/fuzz
include $(wildcard $(FOLDERS:=/rules.mk))

$B/obj/%.o: %.c $B/flags
	@mkdir -p $(@D) && echo compile $< && $(COMPILE) -MMD -MP -c -o $@ $<

$B/obj/%.a:
	@rm -f $@ && $(AR) rcs $@ $^

# Everything is compiled again when a flag or a found library changes.
FLAGS_NOW := $(CC) $(CPPFLAGS) $(CFLAGS) $(WARNINGS) $(FEATURE_FLAGS) $(VERSION)
$B/flags: FORCE
	@mkdir -p $B && echo '$(FLAGS_NOW)' | cmp -s - $@ || echo '$(FLAGS_NOW)' >$@

-include $(shell find $B -name '*.d' -type f 2>/dev/null)

# clang-tidy reads the tests too, with every header that they include.
PACKAGES_FOR_lint = $(LINT_PACKAGES)
$(foreach goal,lint test check sanitize bench fuzz,$(eval PACKAGES_FOR_$(goal) += $$(TEST_PACKAGES)))
setup:
	@t/tools/setup.sh $(sort $(PACKAGES) $(foreach goal,$(AFTER_SETUP),$(PACKAGES_FOR_$(goal))))
	@$(if $(AFTER_SETUP),$(MAKE) --no-print-directory -j$(JOBS) $(AFTER_SETUP))

ifdef AFTER_SETUP
$(AFTER_SETUP): setup ; @:
else
all: $(PRODUCTS)
	@$(if $(LEFT_OUT),printf '%s\n' $(LEFT_OUT))

test: all $(TEST_PRODUCTS)
	@BUILD=$(abspath $B) t/run.sh $T

check: all $(TEST_PRODUCTS)
	@BUILD=$(abspath $B) WITHOUT='$(SLOW_TESTS)' t/run.sh $T

demo: all
	@BUILD=$(abspath $B) t/tools/demo.sh

bench: all $(TEST_PRODUCTS)
	@BUILD=$(abspath $B) t/bench/run.sh $T

include packaging/goals.mk t/lint.mk
endif

clean:
	rm -rf $B
