# The programs are a user's, so the project's CFLAGS stay out. Unoptimized, each call keeps a line of its own.
PLANTED_SOURCES := $(wildcard t/programs/*.c)
PLANTED_MPICC := $(shell command -v $(or $(MPICC),mpicc))
$(PLANTED_SOURCES:%=$B/lint/%.ok): FILE_FLAGS = $(call module_flags,mpi-c)
$(addprefix $B/t/programs/,hot-procedure diffuse-procedure halo-imbalance growth): FILE_FLAGS = -finstrument-functions
TEST_PRODUCTS += $(if $(PLANTED_MPICC),$(PLANTED_SOURCES:%.c=$B/%))

$B/t/programs/%: t/programs/%.c $(wildcard t/programs/*.h)
	@mkdir -p $(@D) && echo compile $< && $(PLANTED_MPICC) -std=gnu11 $(WARNINGS) -g -O0 $(FILE_FLAGS) -o $@ $< -lm
