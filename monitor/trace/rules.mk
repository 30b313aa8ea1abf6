PACKAGES += liblz4-dev libxxhash-dev
TEST_PACKAGES += python3 strace
FEATURE_FLAGS += $(call module_flags,liblz4 libxxhash)
$(call archive,trace,$(wildcard monitor/base/*.c monitor/trace/*.c monitor/trace/*/*.c),$(or $(call module_libs,liblz4),-llz4))
