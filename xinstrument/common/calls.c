#include "xinstrument/common/calls.h"

#include <fnmatch.h>
#include <string.h>

/* Patterns are fnmatch's extended ones. */
#define MPI(names) "mpi_?(i)?(neighbor_)@(" names ")?(_init)?(_c)"

static const struct {
	const char *pattern;
	struct call_buffers buffers;
} carriers[] = {
	{MPI("?([bsrp])send|?(r)put|?(r)accumulate"), {0, NO_ARGUMENT, false}},
	{MPI("?([mp])recv|?(r)get"), {NO_ARGUMENT, 0, false}},
	{MPI("sendrecv"), {0, 5, false}},
	{MPI("sendrecv_replace|bcast"), {0, 0, false}},
	{MPI("?(all)reduce|?(ex)scan|reduce_scatter?(_block)|fetch_and_op"), {0, 1, false}},
	{MPI("?(all)gather?(v)|scatter|alltoall|?(r)get_accumulate"), {0, 3, false}},
	{MPI("scatterv|alltoall[vw]"), {0, 4, false}},
	{MPI("compare_and_swap"), {0, 2, false}},
	{"pvm[_f]psend", {2, NO_ARGUMENT, false}},
	{"pvm[_f]precv", {NO_ARGUMENT, 2, false}},
	{"pvm[_f]reduce", {1, 1, false}},
	{"pvm[_f]@(gather|scatter)", {1, 0, false}},
	{"pvm_pk*", {0, NO_ARGUMENT, true}},
	{"pvm_upk*", {NO_ARGUMENT, 0, true}},
	{"pvmfpack", {1, NO_ARGUMENT, true}},
	{"pvmfunpack", {NO_ARGUMENT, 1, true}},
};

static const char other_communication[] = "@(mpi_@(?(i)barrier|@(wait|test)?(all|any|some)|?(i)?(m)probe|start?(all)|"
					  "win_@(fence|start|complete|post|wait|test|lock*|unlock*|flush*))|"
					  "pvm[_f]@(send|mcast|?([nt])recv|probe|barrier|bcast|spawn))";

static const char parallel_io[] = "mpi_file_@(open|close|sync|?(i)read*|?(i)write*)";

static const char libc_io[] =
	"?(__)@(?(v)?([fd])printf|?(v)?(f)scanf|?(f)puts|?(f)putc|putchar|?(f)getc|getchar|fgets|"
	"getline|getdelim|fread|fwrite|fflush|f?(re|d)open|fclose|fseek?(o)|rewind|open?(at)|creat|"
	"close|?(p)read?(v)|?(p)write?(v)|f?(data)sync)?(64)?(_unlocked|_chk)";

static bool is(const char *pattern, const char *name)
{
	return !fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD);
}

static bool is_message_passing(const char *name)
{
	return !strncasecmp(name, "mpi_", 4) || !strncasecmp(name, "pvm", 3);
}

struct call_buffers library_call_buffers(const char *name)
{
	for (size_t i = 0; is_message_passing(name) && i < COUNT(carriers); i++)
		if (is(carriers[i].pattern, name))
			return carriers[i].buffers;
	return (struct call_buffers){NO_ARGUMENT, NO_ARGUMENT, false};
}

enum construct_kind library_call_kind(const char *name)
{
	if (!is_message_passing(name))
		return CONSTRUCT_KINDS;
	struct call_buffers buffers = library_call_buffers(name);
	bool carries = buffers.sent != NO_ARGUMENT || buffers.received != NO_ARGUMENT;
	if ((carries && !buffers.packs) || is(other_communication, name))
		return CONSTRUCT_COMM;
	return is(parallel_io, name) ? CONSTRUCT_IO : CONSTRUCT_KINDS;
}

bool libc_call_is_io(const char *name)
{
	return !fnmatch(libc_io, name, FNM_EXTMATCH);
}

const char *buffers_text(const struct word *sent, const struct word *received)
{
	return sent || received ? word_format("%s %s", probe_escaped(sent), probe_escaped(received))->text : NULL;
}
