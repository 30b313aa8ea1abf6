#include "monitor/guest/mpi/backend/types.h"

#include "monitor/guest/core/notes.h"

typedef int large_envelope(MPI_Datatype, MPI_Count *, MPI_Count *, MPI_Count *, MPI_Count *, int *combiner);

static large_envelope *get_large_envelope;

static void find_large_envelope(void)
{
	get_large_envelope = real_function("PMPI_Type_get_envelope_c");
}

/* Where there are types with large counts, the older function refuses them. */
static bool is_predefined(MPI_Datatype type)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, find_large_envelope);
	int combiner = MPI_UNDEFINED, small[3];
	MPI_Count large[4];
	if (get_large_envelope)
		get_large_envelope(type, &large[0], &large[1], &large[2], &large[3], &combiner);
	else
		REAL(Type_get_envelope)(type, &small[0], &small[1], &small[2], &combiner);
	return combiner == MPI_COMBINER_NAMED;
}

/* A derived type's size is asked for each time: bindings make and free types unseen, and handles come again. */
int64_t type_size_slowly(MPI_Datatype type, uint32_t *label)
{
	MPI_Count size;
	*label = 0;
	if (!type_is_plausible(type) || REAL(Type_size_x)(type, &size) != MPI_SUCCESS)
		return NONE;
	const struct handle_info *known = handle_find(HANDLE_TYPE, HANDLE(type));
	if (known) {
		*label = known->label;
	} else if (is_predefined(type)) {
		handle_keep(HANDLE_TYPE, HANDLE(type), (struct handle_info){.size = size});
	} else {
		*label = labels_new(1);
		handle_keep(HANDLE_TYPE, HANDLE(type), (struct handle_info){.size = NONE, .label = *label});
	}
	return size;
}

void type_name(MPI_Datatype type, const char *name)
{
	uint32_t label;
	int64_t size = type_size_slowly(type, &label);
	if (!label) {
		label = labels_new(1);
		handle_keep(HANDLE_TYPE, HANDLE(type), (struct handle_info){.size = size, .label = label});
	}
	label_define(label, name);
}

void type_forget(const MPI_Datatype *type)
{
	const struct handle_info *known = type ? handle_find(HANDLE_TYPE, HANDLE(*type)) : NULL;
	if (known)
		handle_drop(HANDLE_TYPE, HANDLE(*type), known->label);
}
