# `make lint`. A file is checked again only when it changes; L=FOLDER narrows the check.
L = $(wildcard monitor xinstrument filters viewers convert fs man packaging t .ci)
lintable = $(shell find $L -name node_modules -prune -o -type f \( $1 \) -print)

# Inputs under a fixtures/ folder are odd on purpose.
C_FILES = $(call lintable,-name '*.[ch]' ! -path '*/fixtures/*')
SHELL_FILES = $(call lintable,-name '*.sh' -o -path .ci/run)

# A rules.mk sets FILE_FLAGS on a file's object and on its stamp alike: $(call built,SOURCES): FILE_FLAGS = ...
$B/lint/%.c.ok: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D) && clang-tidy --quiet $< -- $(LANGUAGE) $(FEATURE_FLAGS) $(FILE_FLAGS) >$@.log 2>&1 || \
		{ cat $@.log; exit 1; }
	@touch $@

$B/lint/%.ok: % .shellcheckrc
	@mkdir -p $(@D) && shellcheck $< && touch $@

lint: $(patsubst %,$B/lint/%.ok,$(filter %.c,$(C_FILES)) $(SHELL_FILES)) $(LINTS)
	@t/tools/layers.sh
	@$(if $(C_FILES),clang-format --dry-run --Werror $(C_FILES))

format:
	@clang-format -i $(C_FILES)
