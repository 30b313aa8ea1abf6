# The library is a guest in any program, so it is built without sanitizers or probes, and with its own LZ4.
CORE_SOURCES := $(wildcard monitor/guest/core/*.c monitor/part/*.c) monitor/trace/format/chunk.c \
	$(patsubst %,monitor/base/%.c,buffer checksum io map)
GUEST_SOURCES := $(CORE_SOURCES) monitor/guest/sources.c $(wildcard $(patsubst %,monitor/guest/%/*.c,hooks exec regions))
GUEST_OBJECTS :=
GUEST_LZ4 := $(filter -L%,$(call module_libs,liblz4)) -l:liblz4.a
# Its own unwinder, so that it loads no libgcc_s before the one that the program wants.
GUEST_LIBS := $(GUEST_LZ4) -ldl -static-libgcc
GUEST_CFLAGS = $(filter-out -fsanitize% -fno-sanitize%,$(CFLAGS)) -fPIC -fplt -fvisibility=hidden -DAIMS_DISABLE \
	-ffunction-sections -fdata-sections
GUEST_COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(GUEST_CFLAGS) $(FEATURE_FLAGS) $(FILE_FLAGS) -pthread -MMD -MP -c
# For wrappers. GCC would load neighbouring fields at once, and such a load waits until their stores have reached the cache.
SCALAR_STORES := -fno-tree-vectorize
guest_objects = $(patsubst %.c,$B/guest/%.o,$1)

$B/guest/%.o: %.c $B/flags
	@mkdir -p $(@D) && echo compile $< for the monitor && $(GUEST_COMPILE) -o $@ $<

# Each may add to GUEST_SOURCES, GUEST_OBJECTS and GUEST_LIBS.
include $(wildcard monitor/guest/*/rules.mk)

PRODUCTS += $B/lib/aimsfs/libaims.so
$B/lib/aimsfs/libaims.so: $(call guest_objects,$(GUEST_SOURCES)) $(GUEST_OBJECTS)
	@mkdir -p $(@D) && echo link $@ && $(CC) $(GUEST_CFLAGS) $(filter-out -fsanitize%,$(LDFLAGS)) -pthread -shared -o $@ $^ \
		-Wl,--gc-sections,--exclude-libs,ALL,-z,defs,-z,nodelete,-z,now,--as-needed $(GUEST_LIBS)
