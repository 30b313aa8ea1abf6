# It takes nothing from either OpenMP runtime, not even a header.
GUEST_SOURCES += $(wildcard monitor/guest/threads/*.c)
TEST_PACKAGES += libomp-dev
# A free mutex must cost next to nothing, and the jump through the PLT shows.
$(call guest_objects,monitor/guest/threads/pthreads.c): FILE_FLAGS = -fno-plt
$(call guest_objects,$(patsubst %,monitor/guest/threads/%.c,burst gomp ompt team waits)): FILE_FLAGS = $(SCALAR_STORES)
