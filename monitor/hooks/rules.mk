GUEST_SOURCES += $(wildcard monitor/hooks/*.c)
