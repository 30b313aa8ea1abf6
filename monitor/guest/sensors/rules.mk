# --counters and --sample. Their libraries are loaded only when they are asked for, from where the build found them.
$(call feature,PAPI,$(call has_module,papi),libpapi-dev,hardware counters)
$(call feature,UNWIND,$(call has_module,libunwind),libunwind-dev,sampled stacks)
library_of = $(shell pkg-config --variable=libdir $1 2>/dev/null)
SENSOR_SOURCES := $(wildcard monitor/guest/sensors/*.c monitor/counters/*.c)
$(call built,$(SENSOR_SOURCES)) $(call guest_objects,$(SENSOR_SOURCES)): FILE_FLAGS = $(call module_flags,papi) \
	-DPAPI_FOLDER='"$(call library_of,papi)"' -DUNWIND_FOLDER='"$(call library_of,libunwind)"'
GUEST_SOURCES += $(SENSOR_SOURCES)
GUEST_LIBS += -lrt
