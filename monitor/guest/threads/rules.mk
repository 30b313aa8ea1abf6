# It takes nothing from either OpenMP runtime, not even a header.
GUEST_SOURCES += $(wildcard monitor/guest/threads/*.c)
TEST_PACKAGES += libomp-dev
