GUEST_SOURCES += $(wildcard monitor/exec/*.c)
