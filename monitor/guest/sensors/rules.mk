# --counters. PAPI is loaded only when it is asked for, from where the build found it.
$(call feature,PAPI,$(call has_module,papi),libpapi-dev,hardware counters)
library_of = $(shell pkg-config --variable=libdir $1 2>/dev/null)
SENSOR_SOURCES := $(wildcard monitor/guest/sensors/*.c monitor/counters/*.c)
$(call built,$(SENSOR_SOURCES)) $(call guest_objects,$(SENSOR_SOURCES)): FILE_FLAGS = $(call module_flags,papi) \
	-DPAPI_FOLDER='"$(call library_of,papi)"'
GUEST_SOURCES += $(SENSOR_SOURCES)
