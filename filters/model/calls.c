#include "filters/model/calls.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>

#include "monitor/base/fault.h"
#include "monitor/trace/event/attrs.h"

#define NONBLOCKING .nonblocking = true
#define TOGETHER .shape = SHAPE_BARRIER
#define COLLECTIVE(which) .class = CALL_COLLECTIVE, .shape = which

/* Patterns for names in lower case, without their prefix. The first row that fits counts. */
struct call_row {
	const char *patterns;
	struct call_type type;
};

/* MPI_Ixxx and MPI_Xxx_init follow from MPI_Xxx. */
static const struct call_row mpi_rows[] = {
	{"send|rsend|psend", {.class = CALL_SEND}},
	{"ssend", {.class = CALL_SEND, .synchronous = true}},
	{"bsend", {.class = CALL_SEND, .buffered = true}},
	{"recv|mrecv|precv", {.class = CALL_RECV}},
	{"sendrecv|sendrecv_replace", {.class = CALL_SENDRECV}},
	{"start|startall|pready*", {.class = CALL_START, NONBLOCKING}},
	{"wait|waitall|waitany|waitsome", {.class = CALL_WAIT}},
	{"test|testall|testany|testsome|request_get_status*|parrived", {.class = CALL_TEST, NONBLOCKING}},
	{"probe|mprobe", {.class = CALL_PROBE}},
	{"barrier", {COLLECTIVE(SHAPE_BARRIER)}},
	{"bcast|scatter|scatterv", {COLLECTIVE(SHAPE_ONE_TO_ALL)}},
	{"reduce|gather|gatherv", {COLLECTIVE(SHAPE_ALL_TO_ONE)}},
	{"allreduce|allgather?(v)|alltoall?(v|w)|reduce_scatter?(_block)", {COLLECTIVE(SHAPE_ALL_TO_ALL)}},
	{"scan|exscan", {COLLECTIVE(SHAPE_SCAN)}},
	{"neighbor_allgather?(v)|neighbor_alltoall?(v|w)", {COLLECTIVE(SHAPE_NEIGHBOUR)}},
	{"init|init_thread", {.class = CALL_INIT, TOGETHER}},
	{"session_init", {.class = CALL_INIT}},
	{"finalize", {.class = CALL_FINALIZE, TOGETHER}},
	{"session_finalize|abort", {.class = CALL_FINALIZE}},
	{"comm_dup*|comm_split*|comm_create|cart_create|cart_sub|graph_create|dist_graph_create*|"
	 "intercomm_create|intercomm_merge|comm_accept|comm_connect|comm_disconnect",
	 {.class = CALL_COMM, TOGETHER}},
	{"comm_idup*", {.class = CALL_COMM, NONBLOCKING}},
	{"comm_free|comm_create_group|comm_create_from_group|intercomm_create_from_groups|comm_join",
	 {.class = CALL_COMM}},
	{"comm_spawn*", {.class = CALL_SPAWN, TOGETHER}},
	{"?(r)@(put|get|accumulate|get_accumulate)|fetch_and_op|compare_and_swap",
	 {.class = CALL_ONE_SIDED, NONBLOCKING}},
	{"win_create|win_create_dynamic|win_allocate*", {.class = CALL_WIN_CREATE, TOGETHER}},
	{"win_free", {.class = CALL_WIN_FREE, TOGETHER}},
	{"win_fence", {.class = CALL_WIN_FENCE, TOGETHER}},
	{"win_post", {.class = CALL_WIN_POST}},
	{"win_start", {.class = CALL_WIN_START}},
	{"win_complete", {.class = CALL_WIN_COMPLETE}},
	{"win_wait", {.class = CALL_WIN_WAIT}},
	{"win_test", {.class = CALL_WIN_WAIT, NONBLOCKING}},
	{"win_lock*", {.class = CALL_WIN_LOCK}},
	{"win_unlock*", {.class = CALL_WIN_UNLOCK}},
	{"win_flush*|win_sync", {.class = CALL_WIN_FLUSH}},
	{"file_iread*|file_iwrite*|file_*_begin", {.class = CALL_IO, NONBLOCKING}},
	{"file_*", {.class = CALL_IO}},
	{"?(un)pack?(_external)", {.class = CALL_PACK}},
	{0},
};

static const struct call_row pvm_rows[] = {
	{"send|psend|mcast|bcast", {.class = CALL_SEND, .buffered = true}},
	{"recv|precv|trecv", {.class = CALL_RECV}},
	{"nrecv|handler", {.class = CALL_RECV, NONBLOCKING}},
	{"probe", {.class = CALL_PROBE, NONBLOCKING}},
	{"barrier", {COLLECTIVE(SHAPE_BARRIER)}},
	{"scatter", {COLLECTIVE(SHAPE_ONE_TO_ALL)}},
	{"reduce|gather", {COLLECTIVE(SHAPE_ALL_TO_ONE)}},
	{"mytid", {.class = CALL_INIT}},
	{"exit|halt", {.class = CALL_FINALIZE}},
	{"joingroup|lvgroup|freezegroup|newcontext|freecontext", {.class = CALL_COMM}},
	{"spawn", {.class = CALL_SPAWN}},
	{"?(u)pk*|?(v)?(un)pack?(f)|initsend", {.class = CALL_PACK}},
	{0},
};

static const struct call_row foreign_rows[] = {
	{"?(p)@(read|write)?(v)?(64)|f@(read|write|flush|sync|datasync)|?(f)@(open|close)?(64)", {.class = CALL_FILE}},
	{"?(f|d)printf|?(f)puts|fputc|fget[cs]|getline|fscanf|[lf]seek|rewind|fsetpos|syncfs|sync_file_range",
	 {.class = CALL_FILE}},
	{"openat|creat|mkstemp|freopen|@(open|close|rm)dir|?(l|f)stat|fstatat|statx|access|faccessat|remove|"
	 "@(rename|unlink|mkdir)?(at)|?(f)truncate",
	 {.class = CALL_FILE}},
	{"?(u|nano|clock_nano|thrd_)sleep|select|poll", {.class = CALL_SLEEP}},
	{"omp_parallel", {.class = CALL_THREAD_FORK}},
	{"omp_idle|pthread_idle", {.class = CALL_THREAD_IDLE}},
	{"omp_join", {.class = CALL_THREAD_CLOSE}},
	{"omp_barrier|pthread_barrier_wait", {.class = CALL_THREAD_BARRIER}},
	{"omp_taskwait", {.class = CALL_THREAD_TASKS}},
	{"omp_@(critical|atomic|set_lock|ordered)|pthread_@(mutex|rwlock)_?(timed|clock|rd|wr)lock",
	 {.class = CALL_THREAD_LOCK}},
	{"pthread_cond_*wait|@(sem|futex)_?(timed|clock)wait", {.class = CALL_THREAD_SLEEP}},
	{"pthread_join", {.class = CALL_THREAD_JOIN}},
	{"omp_release|pthread_@(create|start|exit|*_unlock|cond_signal|cond_broadcast)|sem_post|futex_wake|sched_yield",
	 {.class = CALL_THREAD_RELEASE}},
	{0},
};

/* Patterns for whole names in lower case, of any library. The first row that fits counts. */
static const struct {
	const char *patterns;
	enum call_operation operation;
} operations[] = {
	{"*reduce_scatter_block*", OP_REDUCE_SCATTER_BLOCK},
	{"*reduce_scatter*", OP_REDUCE_SCATTER},
	{"*allgatherv*", OP_ALLGATHERV},
	{"*allgather*", OP_ALLGATHER},
	{"*alltoallv*", OP_ALLTOALLV},
	{"*alltoallw*", OP_ALLTOALLW},
	{"*alltoall*", OP_ALLTOALL},
	{"*allreduce*", OP_ALLREDUCE},
	{"*gatherv*", OP_GATHERV},
	{"*gather*", OP_GATHER},
	{"*scatterv*", OP_SCATTERV},
	{"*scatter*", OP_SCATTER},
	{"*barrier*", OP_BARRIER},
	{"*exscan*", OP_EXSCAN},
	{"*reduce*", OP_REDUCE},
	{"*bcast*", OP_BCAST},
	{"*scan*", OP_SCAN},
	{"mpi_abort", OP_ABORT},
	{"pvm?kill|pvm?sendsig", OP_KILL},
	{"pvm?halt", OP_HALT},
	{"mpi_wait", OP_WAIT_ONE},
	{"mpi_request_get_status*", OP_PEEK},
	{"mpi_comm_create?(_from)_group", OP_OF_GROUP},
	{"mpi_file_*_end", OP_SPLIT_END},
	{"mpi_file_@(open|close|sync|set_view|set_size|preallocate|@(read|write)_@(all|at_all|ordered)?(_c))",
	 OP_JOINT_FILE},
	{"mpi_win_sync", OP_WIN_SYNC},
	{"mpi_win_flush_local*", OP_FLUSH_LOCAL},
	{"*compare_and_swap*", OP_COMPARE_AND_SWAP},
	{"*fetch_and_op*|*get_accumulate*", OP_FETCH_AND_ACCUMULATE},
	{"pvm?trecv|@(pthread_*|sem|futex)_@(timed|clock)*", OP_TIMED},
	{"mpi_comm_create_keyval|mpi_keyval_create|pvm_addmhf|pvm_recvf", OP_HOOK},
	{"mpi_grequest_start|mpi_comm_idup*|mpi_cancel", OP_OWN_REQUEST},
	{"pthread_create", OP_THREAD_CREATE},
	{"pthread_start", OP_THREAD_START},
	{"pthread_exit", OP_THREAD_EXIT},
	{"pthread_idle", OP_THREAD_VACANT},
	{"pthread_cond_@(signal|broadcast)|sem_post|futex_wake", OP_WAKE},
	{"sched_yield", OP_YIELD},
	{"*", OP_OTHER},
};

static bool fits(const char *patterns, const char *name)
{
	return fnmatch(word_format("@(%s)", patterns)->text, name, FNM_EXTMATCH) == 0;
}

static struct call_type look_up(const struct call_row *row, const char *name)
{
	while (row->patterns && !fits(row->patterns, name))
		row++;
	return row->type;
}

static bool cut_suffix(char *name, const char *suffix)
{
	size_t length = strlen(name), cut = strlen(suffix);
	if (length <= cut || strcmp(name + length - cut, suffix) != 0)
		return false;
	name[length - cut] = 0;
	return true;
}

static struct call_type mpi_type(char *name)
{
	cut_suffix(name, "_c");
	struct call_type type = look_up(mpi_rows, name);
	if (type.class != CALL_OTHER)
		return type;
	bool persistent = cut_suffix(name, "_init");
	if (!persistent && name[0] != 'i')
		return type;
	type = look_up(mpi_rows, name + !persistent);
	type.nonblocking = type.class != CALL_OTHER;
	type.persistent = type.nonblocking && persistent;
	return type;
}

static struct call_type classify(const struct word *word)
{
	char name[64] = {0};
	for (size_t i = 0; i < sizeof name - 1 && i < word->length; i++)
		name[i] = (char)tolower((unsigned char)word->text[i]);
	size_t row = 0;
	while (!fits(operations[row].patterns, name))
		row++;
	bool mpi = strncmp(name, "mpi_", 4) == 0;
	bool pvm = strncmp(name, "pvm_", 4) == 0 || strncmp(name, "pvmf", 4) == 0;
	struct call_type type = mpi   ? mpi_type(name + 4)
				: pvm ? look_up(pvm_rows, name + 4)
				      : look_up(foreign_rows, name);
	type.pvm = pvm;
	type.openmp = starts_with(name, "omp_");
	type.foreign = !mpi && !pvm;
	type.operation = operations[row].operation;
	return type;
}

struct call_type call_type_anew(const struct word *name)
{
	union {
		struct call_type type;
		uint32_t bits;
	} kept = {.bits = 0};
	_Static_assert(sizeof kept == sizeof(uint32_t), "a word has room for 32 bits");
	if (!name)
		return (struct call_type){.operation = OP_OTHER};
	kept.type = classify(name);
	kept.type.known = true;
	atomic_store_explicit(&((struct word *)name)->call_type, kept.bits, memory_order_relaxed);
	return kept.type;
}

const char *call_family(struct call_type type)
{
	if (call_is_of_threads(type))
		return "thread";
	return type.pvm			  ? "pvm"
	       : !type.foreign		  ? "mpi"
	       : type.class == CALL_FILE  ? "io"
	       : type.class == CALL_SLEEP ? "sleep"
					  : NULL;
}

enum call_operation collective_of(const struct event *line)
{
	enum call_operation operation = call_type(attrs_word(line, ATTR_OP) ?: line->name).operation;
	return operation < OP_OTHER ? operation : OP_ALLTOALL;
}

bool collective_sizes_vary(struct call_type type)
{
	static const bool varies[OP_OTHER] = {[OP_GATHERV] = true,
					      [OP_SCATTERV] = true,
					      [OP_ALLGATHERV] = true,
					      [OP_ALLTOALLV] = true,
					      [OP_ALLTOALLW] = true,
					      [OP_REDUCE_SCATTER] = true,
					      [OP_REDUCE_SCATTER_BLOCK] = true};
	return type.shape == SHAPE_NEIGHBOUR || (type.operation < OP_OTHER && varies[type.operation]);
}

const struct word *call_of_routine(const struct word *routine)
{
	const struct word *name =
		routine && strncasecmp(routine->text, "pmpi_", 5) == 0 ? word_of(routine->text + 1) : routine;
	return call_type(name).foreign ? NULL : name;
}
