TEST_PRODUCTS += $B/t/simulate
$(call program,t/simulate,t/tools/simulate.c)

# Stored analyses are named by a hash of all the sources that decide them, which is the same in each of our programs.
ANALYSIS_SOURCES := $(sort $(shell find filters monitor/base monitor/trace -name '*.[ch]'))
$(call built,filters/replay/analysis/store.c): $(ANALYSIS_SOURCES)
$(call built,filters/replay/analysis/store.c): FILE_FLAGS = -DSOURCES_HASH='"$(shell cat $(ANALYSIS_SOURCES) | sha256sum | cut -c -16)"'
