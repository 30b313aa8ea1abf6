#include "monitor/mpi/types.h"

#include "monitor/probe/notes.h"

static bool is_predefined(MPI_Datatype type)
{
	int combiner = MPI_UNDEFINED;
#if MPI_VERSION >= 4
	MPI_Count counts[4];
	REAL(Type_get_envelope_c)(type, &counts[0], &counts[1], &counts[2], &counts[3], &combiner);
#else
	int counts[3];
	REAL(Type_get_envelope)(type, &counts[0], &counts[1], &counts[2], &combiner);
#endif
	return combiner == MPI_COMBINER_NAMED;
}

/* A derived type's size is asked for each time: bindings make and free types unseen, and handles come again. */
int64_t type_size_slowly(MPI_Datatype type, uint32_t *label)
{
	MPI_Count size;
	*label = 0;
	if (!type_is_plausible(type) || REAL(Type_size_x)(type, &size) != MPI_SUCCESS)
		return NONE;
	const struct thing *known = thing_find(THING_TYPE, HANDLE(type));
	if (known) {
		*label = known->label;
	} else if (is_predefined(type)) {
		thing_keep(THING_TYPE, HANDLE(type), (struct thing){.size = size});
	} else {
		*label = labels_new(1);
		thing_keep(THING_TYPE, HANDLE(type), (struct thing){.size = NONE, .label = *label});
	}
	return size;
}

void type_name(MPI_Datatype type, const char *name)
{
	uint32_t label;
	int64_t size = type_size_slowly(type, &label);
	if (!label) {
		label = labels_new(1);
		thing_keep(THING_TYPE, HANDLE(type), (struct thing){.size = size, .label = label});
	}
	label_define(label, name);
}

void type_forget(const MPI_Datatype *type)
{
	const struct thing *known = type ? thing_find(THING_TYPE, HANDLE(*type)) : NULL;
	if (known)
		thing_drop(THING_TYPE, HANDLE(*type), known->label);
}
