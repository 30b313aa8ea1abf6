GUEST_SOURCES += $(wildcard monitor/guest/posix/*.c)
