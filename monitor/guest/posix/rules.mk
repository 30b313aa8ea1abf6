GUEST_SOURCES += $(wildcard monitor/guest/posix/*.c)
$B/guest/monitor/guest/posix/plain.o: FILE_FLAGS += -fomit-frame-pointer
