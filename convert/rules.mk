$(call feature,OTF2,$(call has_module,'otf2 >= 3.0'),libopen-trace-format2-dev,OTF2 archives in and out)
TEST_PACKAGES += otf2-tools eztrace pajeng protobuf-compiler pvm-dev python3-vtk9 python3-pymol

OTF2_SOURCES := $(wildcard convert/otf2/*.c)
CONVERT_SOURCES := $(wildcard convert/*.c convert/common/*.c convert/formats/*.c)
$(call built,$(OTF2_SOURCES)): FILE_FLAGS = $(call module_flags,otf2)
$(call archive,convert,$(CONVERT_SOURCES) $(if $(HAVE_OTF2),$(OTF2_SOURCES)),$(if $(HAVE_OTF2),$(call module_libs,otf2)))
