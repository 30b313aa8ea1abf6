$(call feature,FUSE,$(call has_module,fuse3),libfuse3-dev fuse3,aimsfs mount)
# Since 3.12, libfuse stops at ten threads unless it is asked through its newer interface.
FUSE_INTERFACE := $(if $(call has_module,'fuse3 >= 3.12'),312,32)
$(call built,fs/mount/fuse.c): FILE_FLAGS = -DFUSE_USE_VERSION=$(FUSE_INTERFACE) $(call module_flags,fuse3)
FS_SOURCES := $(filter-out $(if $(HAVE_FUSE),,fs/mount/fuse.c),$(wildcard fs/tree/*.c fs/mount/*.c))
$(call archive,fs,$(FS_SOURCES),$(call module_libs,fuse3))

PRODUCTS += $B/bin/aimsfs
$(call program,bin/aimsfs,$(wildcard fs/commands/*.c),$(fs_A) $(READER_ARCHIVES) $(record_A) $(trace_A))

TEST_PACKAGES += mandoc bsdutils util-linux
TEST_PRODUCTS += $B/t/reader
$(call program,t/reader,t/tools/reader.c)
