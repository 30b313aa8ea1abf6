FILTERS_LIBS :=
include $(wildcard filters/*/rules.mk)
FILTER_COMMANDS := $(wildcard filters/commands/*.c)
$(call archive,filters,$(filter-out $(FILTER_COMMANDS),$(wildcard filters/*.c filters/*/*.c)),$(FILTERS_LIBS))

# $(call filter_program,NAME,SOURCES,ARCHIVES) makes and installs a program around filter_main.
# convert/rules.mk comes later, and sets IMPORTER to the object that defines archive_import and the archive it needs.
.SECONDEXPANSION:
filter_program = $(eval PRODUCTS += $B/bin/$1)$(call program,bin/$1,$2,$$$$(IMPORTER) $3 $(filters_A) $(trace_A))
$(foreach source,$(FILTER_COMMANDS),$(call filter_program,$(basename $(notdir $(source))),$(source)))
