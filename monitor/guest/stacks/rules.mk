# Static programs get paths, but neither samples nor Python.
GUEST_SOURCES += $(wildcard monitor/guest/stacks/*.c)
GUEST_LIBS += -lrt -Wl,--wrap=_dl_find_object
