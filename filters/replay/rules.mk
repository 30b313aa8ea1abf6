# `aimsfs analyze` links no MPI. Under a launcher it becomes one of these programs, built for each MPI that is found.
mpi_wrapper = $(firstword $(foreach compiler,$(MPICC),\
	$(if $(filter $1,$(call mpi_flavor,$(call mpi_includes,$(compiler)))),$(compiler))))
mpi_libraries = $(filter -L% -l% -Wl%,$(shell $(call mpi_wrapper,$1) -show 2>/dev/null))

define analyzer
PRODUCTS += $B/lib/aimsfs/analyze-$1
$B/obj/filters/replay/mpi/ranks-$1.o: filters/replay/mpi/ranks.c $B/flags
	@mkdir -p $$(@D) && echo compile $$< for $1 && $$(COMPILE) $(MPI_FLAGS_$1) -MMD -MP -c -o $$@ $$<
$B/lib/aimsfs/analyze-$1: FILE_LIBS = $$(call mpi_libraries,$1)
$B/lib/aimsfs/analyze-$1: $B/obj/filters/replay/mpi/ranks-$1.o $B/obj/libfilters.a $(trace_A)
	$$(LINK)
endef
$(foreach flavor,$(MPI_FLAVORS),$(eval $(call analyzer,$(flavor))))
$B/lint/filters/replay/mpi/ranks.c.ok: FILE_FLAGS = $(MPI_FLAGS_$(firstword $(MPI_FLAVORS)))

TEST_PRODUCTS += $B/t/simulate
$(call program,t/simulate,t/simulate.c)

# Stored analyses are named by a hash of all the sources that decide them, which is the same in each of our programs.
ANALYSIS_SOURCES := $(sort $(shell find filters monitor/trace -name '*.[ch]'))
$(call built,filters/replay/store.c): $(ANALYSIS_SOURCES)
$(call built,filters/replay/store.c): FILE_FLAGS = -DSOURCES_HASH='"$(shell cat $(ANALYSIS_SOURCES) | sha256sum | cut -c -16)"'
