# The programs around filter_main. They come after viewers/ and convert/, since each reads OTF2 and two draw or export.
COMMAND_SOURCES := filters/commands/filter.c filters/commands/input.c
$(call archive,commands,$(COMMAND_SOURCES))
READER_ARCHIVES := $(commands_A) $(convert_A) $(viewers_A) $(filters_A)
FILTER_PROGRAMS := $(basename $(notdir $(filter-out $(COMMAND_SOURCES),$(wildcard filters/commands/*.c))))
PRODUCTS += $(FILTER_PROGRAMS:%=$B/bin/%)
$(foreach name,$(FILTER_PROGRAMS),$(call program,bin/$(name),filters/commands/$(name).c,$(READER_ARCHIVES) $(trace_A)))

# `aimsfs analyze` links no MPI. Under a launcher it becomes one of these programs, built for each MPI that is found.
mpi_wrapper = $(firstword $(foreach compiler,$(MPICC),\
	$(if $(filter $1,$(call mpi_flavor,$(call mpi_includes,$(compiler)))),$(compiler))))
mpi_libraries = $(filter -L% -l% -Wl%,$(shell $(call mpi_wrapper,$1) -show 2>/dev/null))

define analyzer
PRODUCTS += $B/lib/aimsfs/analyze-$1
$B/obj/filters/commands/mpi/ranks-$1.o: filters/commands/mpi/ranks.c $B/flags
	@mkdir -p $$(@D) && echo compile $$< for $1 && $$(COMPILE) $(MPI_FLAGS_$1) -MMD -MP -c -o $$@ $$<
$B/lib/aimsfs/analyze-$1: FILE_LIBS = $$(call mpi_libraries,$1)
$B/lib/aimsfs/analyze-$1: $B/obj/filters/commands/mpi/ranks-$1.o $(filters_A) $(trace_A)
	$$(LINK)
endef
$(foreach flavor,$(MPI_FLAVORS),$(eval $(call analyzer,$(flavor))))
$B/lint/filters/commands/mpi/ranks.c.ok: FILE_FLAGS = $(MPI_FLAGS_$(firstword $(MPI_FLAVORS)))
