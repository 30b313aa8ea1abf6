FILTERS_LIBS :=
include filters/diagnosis/rules.mk filters/replay/rules.mk
$(call archive,filters,$(filter-out filters/commands/%,$(wildcard filters/*/*.c filters/replay/*/*.c)),$(FILTERS_LIBS))
