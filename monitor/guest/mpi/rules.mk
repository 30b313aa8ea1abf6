# A backend for the standard interface, and one for each kind of MPI that is found.
# MPICC names a site's own compiler wrappers, one or two.
MPICC ?= mpicc mpicc.openmpi mpicc.mpich
OBJCOPY ?= objcopy
NM ?= nm
mpi_includes = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $1 -show 2>/dev/null)))
mpi_flavor = $(shell $(CC) $1 -include mpi.h -dM -E -x c /dev/null 2>/dev/null | \
	sed -n 's/^.define OPEN_MPI .*/openmpi/p; s/^.define MPICH_NUMVERSION .*/mpich/p')
MPI_FLAVORS :=
define find_mpi
FLAVOR := $$(if $1,$$(filter-out $$(MPI_FLAVORS),$$(call mpi_flavor,$1)))
MPI_FLAVORS += $$(FLAVOR)
MPI_FLAGS_$$(FLAVOR) := $1
endef
$(foreach compiler,$(MPICC),$(eval $(call find_mpi,$(call mpi_includes,$(compiler)))))
MPI_FLAVORS := $(strip $(MPI_FLAVORS))
$(call feature,OPENMPI,$(filter openmpi,$(MPI_FLAVORS)),libopenmpi-dev openmpi-bin,recording under Open MPI)
$(call feature,MPICH,$(filter mpich,$(MPI_FLAVORS)),libmpich-dev mpich,recording under MPICH)

BACKEND_SOURCES := $(wildcard monitor/guest/mpi/backend/*.c)
ENTRY_SOURCES := $(wildcard monitor/guest/mpi/entry/*.c monitor/guest/mpi/launcher/*.c)
MPI_FUNCTIONS := $B/gen/mpi/functions.h

# A static program links a library that has no hooks, and a table in place of the search for symbols.
LINKED_OBJECTS := $B/guest/linked-symbols.o \
	$(call guest_objects,$(filter-out %/lookup.c %/symbols.c %/backends.c,$(ENTRY_SOURCES) $(CORE_SOURCES)) \
	$(patsubst %,monitor/guest/stacks/%.c,callers cfi images memory paths resident stacks stream thinning unwind walker))
$B/guest/linked-symbols.o: monitor/guest/mpi/entry/symbols.c $B/flags $(MPI_FUNCTIONS)
	@mkdir -p $(@D) && $(GUEST_COMPILE) -g0 -O2 -DLINKED_IN -o $@ $<

# The backends have the same names inside, so each is linked alone and keeps only its table public.
define mpi_backend
$B/gen/mpi/$1/borrowed: monitor/guest/mpi/borrowed.awk $(MPI_FLAVORS:%=$B/gen/mpi/%/prototypes)
	@mkdir -p $$(@D) && awk -v own=$1 -f $$^ >$$@
$B/gen/mpi/$1/borrowed.h: $B/gen/mpi/$1/borrowed
	@sed '/|/!s/$$$$/|void/; s/|/(/; s/|/, /g; s/.*/int PMPI_&);/' $$< >$$@
	@! grep -q '^Session_init|' $$< || echo '#define MPI_SESSION_NULL 0' >>$$@
$B/gen/mpi/$1/wrappers.h: monitor/guest/mpi/wrappers.awk monitor/guest/mpi/calls.table monitor/guest/mpi/backend/shortcuts.h \
		$B/gen/mpi/$1/borrowed $(patsubst %,$B/gen/mpi/%/prototypes,$(filter $1,$(MPI_FLAVORS)))
	@awk -f $$^ >$$@
$B/guest/$1/%.o: monitor/guest/mpi/backend/%.c $B/flags $(MPI_FUNCTIONS) $B/gen/mpi/$1/wrappers.h $B/gen/mpi/$1/borrowed.h
	@mkdir -p $$(@D) && echo compile $$< for $1 && $$(GUEST_COMPILE) $$(SCALAR_STORES) $(MPI_FLAGS_$1) -I$B/gen/mpi/$1 \
		-DBACKEND=backend_$1 -o $$@ $$<
# Tracking the variables of some 350 generated functions would take longer than compiling them.
$B/guest/$1/backend.o: FILE_FLAGS = -g1
$B/guest/backend-$1.o: $(BACKEND_SOURCES:monitor/guest/mpi/backend/%.c=$B/guest/$1/%.o)
	@$(CC) -r -nostdlib -o $$@ $$^ && $(OBJCOPY) -G backend_$1 $$@
GENERATED += $B/gen/mpi/$1/wrappers.h $B/gen/mpi/$1/borrowed.h
GUEST_OBJECTS += $B/guest/backend-$1.o
endef

# For an MPI that is installed: its functions, and the library for static programs.
define mpi_installed
$B/gen/mpi/$1/prototypes: monitor/guest/mpi/entry/prototypes.awk $B/flags
	@mkdir -p $$(@D) && $(CC) $(MPI_FLAGS_$1) '-D__attribute__(x)=' -include mpi.h -E -P -x c /dev/null | awk -f $$< >$$@
$B/gen/mpi/$1/linked.h: $B/gen/mpi/$1/prototypes
	@sed '/f08/d; s/|.*//; s/.*/LINKED(PMPI_&)/' $$< >$$@
$B/guest/$1/linked.o: monitor/guest/mpi/static/static.c $B/flags $(MPI_FUNCTIONS) $B/gen/mpi/$1/linked.h $B/gen/mpi/$1/borrowed.h
	@mkdir -p $$(@D) && $$(GUEST_COMPILE) $(MPI_FLAGS_$1) -I$B/gen/mpi/$1 -DBACKEND=backend_$1 -o $$@ $$<
$B/lib/aimsfs/libaims-$1.a: $B/guest/$1/linked.o $B/guest/backend-$1.o $(LINKED_OBJECTS)
	@mkdir -p $$(@D) && echo link $$@ && $(CC) -r -nostdlib -o $B/guest/aims-$1.o $$^ $(GUEST_LZ4) && \
		$(OBJCOPY) -g -w -G 'MPI_*' -G '__wrap_*' -G write $B/guest/aims-$1.o && \
		rm -f $$@ && $(AR) rcs $$@ $B/guest/aims-$1.o
# Options for the linker. The library refers weakly to what it wraps, so --undefined fetches what this MPI has of that.
$B/lib/aimsfs/libaims-$1.wrap: $B/lib/aimsfs/libaims-$1.a
	@{ echo --gc-sections --eh-frame-hdr && $(NM) $$< | sed -n 's/.* T __wrap_\(.*\)/--wrap=\1 --undefined=\1/p'; } >$$@
PRODUCTS += $B/lib/aimsfs/libaims-$1.a $B/lib/aimsfs/libaims-$1.wrap
GENERATED += $B/gen/mpi/$1/linked.h
endef

ifneq ($(MPI_FLAVORS),)
# The standard interface comes first: a library that has it may also have the marks of its maker.
MPI_BACKENDS := abi $(MPI_FLAVORS)
MPI_FLAGS_abi := -Imonitor/guest/mpi/abi
$(foreach flavor,$(MPI_BACKENDS),$(eval $(call mpi_backend,$(flavor))))
$(foreach flavor,$(MPI_FLAVORS),$(eval $(call mpi_installed,$(flavor))))
GENERATED += $(MPI_FUNCTIONS)
GUEST_SOURCES += $(ENTRY_SOURCES)
$(MPI_FUNCTIONS): monitor/guest/mpi/entry/functions.awk monitor/guest/mpi/entry/untimed monitor/guest/mpi/calls.table \
		$(MPI_FLAVORS:%=$B/gen/mpi/%/prototypes)
	@awk -f $^ >$@
$(call guest_objects,$(ENTRY_SOURCES)): $(MPI_FUNCTIONS)
$(call guest_objects,monitor/guest/mpi/entry/backends.c) $B/lint/monitor/guest/mpi/entry/backends.c.ok: \
	FILE_FLAGS = '-DFLAVORS(X)=$(foreach flavor,$(MPI_BACKENDS),X($(flavor)))'
# Thousands of entry points of four instructions each need no debug information.
$(call guest_objects,monitor/guest/mpi/entry/symbols.c): FILE_FLAGS = -g0 -O2 -fno-function-sections
LINTED_MPI := $(lastword $(MPI_FLAVORS))
$(call built,$(BACKEND_SOURCES) monitor/guest/mpi/static/static.c): \
	FILE_FLAGS = $(MPI_FLAGS_$(LINTED_MPI)) -I$B/gen/mpi/$(LINTED_MPI) -DBACKEND=backend_$(LINTED_MPI)
endif
