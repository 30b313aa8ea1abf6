# The tests compile these programs themselves, with each MPI.
TEST_PACKAGES += gfortran lammps lammps-examples hpcc mumps-test python3-mpi4py iproute2 util-linux
COMPAT_FOLDER ?= $B/compat
PACKAGES_FOR_compat = $(TEST_PACKAGES)
ifndef AFTER_SETUP
.PHONY: compat
compat: all
	@BUILD=$(abspath $B) t/tools/compat.sh $(COMPAT_FOLDER) $T
endif
$(call built,$(wildcard t/mpi/*.c t/bench/*-mpi.c man/*.c)): FILE_FLAGS = $(MPI_FLAGS_$(lastword $(MPI_FLAVORS)))
