GUEST_SOURCES += $(wildcard monitor/regions/*.c)
# Its own unwinder, so that it loads no libgcc_s before the one that the program wants.
GUEST_LIBS += -static-libgcc
