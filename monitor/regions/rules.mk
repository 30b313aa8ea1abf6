GUEST_SOURCES += $(wildcard monitor/regions/*.c)
