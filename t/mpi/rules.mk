# The tests compile these programs themselves, with each MPI.
TEST_PACKAGES += gfortran lammps lammps-examples hpcc mumps-test python3-mpi4py libhdf5-dev iproute2 util-linux
COMPAT_FOLDER ?= $B/compat
PACKAGES_FOR_compat = $(TEST_PACKAGES)
ifndef AFTER_SETUP
.PHONY: compat
compat: all
	@BUILD=$(abspath $B) t/tools/compat.sh $(COMPAT_FOLDER) $T
endif
$(call built,$(wildcard t/mpi/*.c t/files/*.c t/threads/*.c t/bench/*-mpi.c man/*.c)): FILE_FLAGS = $(MPI_FLAGS_$(lastword $(MPI_FLAVORS)))
$(call built,t/files/hdf5.c): FILE_FLAGS += $(call module_flags,hdf5-serial)
$(call built,t/mpi/marathon.c): FILE_FLAGS += -Imonitor/guest/link
