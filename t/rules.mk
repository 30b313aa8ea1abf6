TEST_PACKAGES += check gawk jq rsync time procps git

# Each file of t/unit/ is one Check suite, and one program.
UNIT_SOURCES := $(filter-out t/unit/main.c,$(wildcard t/unit/*.c))
UNIT_ARCHIVES := $(fs_A) $(xinstrument_A) $(convert_A) $(viewers_A) $(filters_A) $(record_A) $(trace_A)
$(foreach source,$(UNIT_SOURCES),$(call program,$(source:.c=),$(source) t/unit/main.c,$(UNIT_ARCHIVES)))
$B/t/unit/%: FILE_LIBS = $(call module_libs,check)
TEST_PRODUCTS += $(UNIT_SOURCES:%.c=$B/%)
