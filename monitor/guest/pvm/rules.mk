# The library takes no more from PVM than its header. The courier is a task, and links libpvm3.
PVM_FLAGS ?= $(if $(PVM_ROOT),-isystem $(PVM_ROOT)/include)
PVM_LIBS ?= $(if $(PVM_ROOT),$(patsubst %/,-L%,$(wildcard $(PVM_ROOT)/lib/*/))) -lpvm3
$(call feature,PVM,$(call has_header,pvm3.h,$(PVM_FLAGS)),pvm-dev,recording under PVM)
PACKAGES += pvm
# The daemon reads /etc/services, from netbase, before it adds a host.
TEST_PACKAGES += pvm-examples netpipe-pvm gfortran iproute2 util-linux netbase

ifdef HAVE_PVM
FEATURE_FLAGS += $(PVM_FLAGS)
GUEST_SOURCES += $(wildcard monitor/guest/pvm/*.c)

PRODUCTS += $B/lib/aimsfs/aims-courier
$(call program,lib/aimsfs/aims-courier,$(wildcard monitor/courier/*.c) monitor/record/gather/folders.c monitor/part/clock.c,\
	$(call guest_objects,monitor/guest/core/parcel.c monitor/guest/core/files.c) $(trace_A))
# Of the probe it needs only the functions that read and store parcels.
$B/lib/aimsfs/aims-courier: FILE_LIBS = -Wl,--gc-sections $(PVM_LIBS)
endif
