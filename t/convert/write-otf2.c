/* write-otf2 FOLDER: an archive as another tracer might write it, with what the sample archives lack. The clock ticks
 * each millisecond from 1000. MPI's ranks 0 and 1 are the second and the first process, and rank 0 has two threads. */
#include <otf2/otf2.h>

#define FIRST ((uint64_t)7 << 32)
#define SECOND_THREAD ((uint64_t)8 << 32)
#define OTHER 3
#define AT(tick) writer, NULL, 1000 + (tick)
#define IN(region, from, until, ...) \
	OTF2_EvtWriter_Enter(AT(from), region), __VA_ARGS__, OTF2_EvtWriter_Leave(AT(until), region)

enum {
	MAIN,
	WORK,
	ISEND,
	IRECV,
	WAIT,
	SEND,
	RECV,
	IBCAST,
	WIN_CREATE,
	WIN_LOCK,
	PUT,
	WIN_START,
	WRITE,
	IWRITE,
	FLUSH,
	BCAST,
	REGIONS
};
static const char *const regions[REGIONS] = {
	"main",		  "work \"a\"",	     "MPI_Isend",	  "MPI_Irecv",	  "MPI_Wait", "mpi_send_",
	"MPI_Recv",	  "MPI_Ibcast",	     "MPI_Win_create",	  "MPI_Win_lock", "MPI_Put",  "MPI_Win_start",
	"MPI_File_write", "MPI_File_iwrite", "MPI_Win_flush_all", "MPI_Bcast",
};
enum { WORLD, REVERSED, BRIDGE };
enum { RANKS, BOTH, BOTH_REVERSED, ONLY_0, ONLY_1 };

static OTF2_FlushType flush(void *context, OTF2_FileType type, OTF2_LocationRef location, void *caller, bool last)
{
	(void)context, (void)type, (void)location, (void)caller, (void)last;
	return OTF2_FLUSH;
}

static OTF2_StringRef string(OTF2_GlobalDefWriter *out, const char *text)
{
	static OTF2_StringRef count;
	OTF2_GlobalDefWriter_WriteString(out, count, text);
	return count++;
}

static void define_places(OTF2_GlobalDefWriter *out, OTF2_StringRef none)
{
	OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 0, none, none, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
	OTF2_GlobalDefWriter_WriteSystemTreeNode(out, 1, string(out, "alpha"), none, 0);
	for (int process = 0; process < 2; process++)
		OTF2_GlobalDefWriter_WriteLocationGroup(out, process, none, OTF2_LOCATION_GROUP_TYPE_PROCESS, 1,
							OTF2_UNDEFINED_LOCATION_GROUP);
	OTF2_GlobalDefWriter_WriteLocation(out, OTHER, none, OTF2_LOCATION_TYPE_CPU_THREAD, 0, 0);
	OTF2_GlobalDefWriter_WriteLocation(out, FIRST, none, OTF2_LOCATION_TYPE_CPU_THREAD, 0, 1);
	OTF2_GlobalDefWriter_WriteLocation(out, SECOND_THREAD, none, OTF2_LOCATION_TYPE_CPU_THREAD, 0, 1);
	const uint64_t members[][2] = {{FIRST, OTHER}, {0, 1}, {1, 0}, {0}, {1}};
	for (int group = RANKS; group <= ONLY_1; group++)
		OTF2_GlobalDefWriter_WriteGroup(out, group, none,
						group ? OTF2_GROUP_TYPE_COMM_GROUP : OTF2_GROUP_TYPE_COMM_LOCATIONS,
						OTF2_PARADIGM_MPI, 0, group < ONLY_0 ? 2 : 1, members[group]);
	OTF2_GlobalDefWriter_WriteComm(out, WORLD, string(out, "renamed"), BOTH, OTF2_UNDEFINED_COMM, 0);
	OTF2_GlobalDefWriter_WriteComm(out, REVERSED, string(out, "back"), BOTH_REVERSED, WORLD, 0);
	OTF2_GlobalDefWriter_WriteInterComm(out, BRIDGE, none, ONLY_0, ONLY_1, WORLD, 0);
	OTF2_GlobalDefWriter_WriteRmaWin(out, 0, string(out, "halo"), REVERSED, 0);
}

static void define(OTF2_GlobalDefWriter *out)
{
	OTF2_StringRef none = string(out, ""), file = string(out, "app.c");
	OTF2_GlobalDefWriter_WriteClockProperties(out, 1000, 1000, 100, OTF2_UNDEFINED_TIMESTAMP);
	define_places(out, none);
	for (int region = 0; region < REGIONS; region++)
		OTF2_GlobalDefWriter_WriteRegion(out, region, string(out, regions[region]), none, none,
						 OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER, 0, file,
						 region == MAIN ? 5 : 0, 0);
	OTF2_GlobalDefWriter_WriteIoRegularFile(out, 0, string(out, "out,1.dat"), 0);
	OTF2_GlobalDefWriter_WriteIoHandle(out, 0, none, 0, 0, 0, WORLD, OTF2_UNDEFINED_IO_HANDLE);
	OTF2_GlobalDefWriter_WriteMetricMember(out, 0, string(out, "watts"), none, OTF2_METRIC_TYPE_OTHER,
					       OTF2_METRIC_ABSOLUTE_POINT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0,
					       none);
	OTF2_GlobalDefWriter_WriteMetricClass(out, 0, 1, (OTF2_MetricMemberRef[]){0}, OTF2_METRIC_ASYNCHRONOUS, 0);
	OTF2_GlobalDefWriter_WriteSourceCodeLocation(out, 0, file, 33);
	OTF2_GlobalDefWriter_WriteCallingContext(out, 0, MAIN, 0, OTF2_UNDEFINED_CALLING_CONTEXT);
	OTF2_GlobalDefWriter_WriteCallingContext(out, 1, WORK, 0, 0);
	OTF2_GlobalDefWriter_WriteCallingContext(out, 2, WAIT, OTF2_UNDEFINED_SOURCE_CODE_LOCATION, 1);
	OTF2_GlobalDefWriter_WriteCallingContext(out, 3, WORK, 0, 2);
	OTF2_GlobalDefWriter_WriteInterruptGenerator(out, 0, none, OTF2_INTERRUPT_GENERATOR_MODE_TIME,
						     OTF2_BASE_DECIMAL, -6, 250);
}

static void first_thread(OTF2_EvtWriter *writer)
{
	OTF2_EvtWriter_Enter(AT(0), MAIN);
	IN(ISEND, 1, 3, OTF2_EvtWriter_MpiIsend(AT(2), 1, WORLD, 9, 99, 1));
	IN(WAIT, 4, 6, OTF2_EvtWriter_MpiRequestCancelled(AT(5), 1));
	IN(SEND, 7, 9, OTF2_EvtWriter_MpiSend(AT(8), 0, REVERSED, 4, 40));
	IN(SEND, 10, 12, OTF2_EvtWriter_MpiSend(AT(11), 0, BRIDGE, 5, 50));
	IN(IBCAST, 13, 15, OTF2_EvtWriter_NonBlockingCollectiveRequest(AT(14), 2));
	IN(WAIT, 16, 18,
	   OTF2_EvtWriter_NonBlockingCollectiveComplete(AT(17), OTF2_COLLECTIVE_OP_BCAST, REVERSED, 0, 0, 8, 2));
	IN(WIN_CREATE, 19, 21, OTF2_EvtWriter_RmaWinCreate(AT(20), 0));
	IN(WIN_LOCK, 22, 24, OTF2_EvtWriter_RmaRequestLock(AT(23), 0, 0, 0, OTF2_LOCK_SHARED));
	IN(PUT, 25, 27, OTF2_EvtWriter_RmaPut(AT(26), 0, 0, 256, 0));
	IN(WIN_START, 28, 30, OTF2_EvtWriter_RmaGroupSync(AT(29), 0, 0, ONLY_1));
	IN(WRITE, 31, 34, OTF2_EvtWriter_IoOperationBegin(AT(32), 0, OTF2_IO_OPERATION_MODE_WRITE, 0, 1000, 0),
	   OTF2_EvtWriter_IoOperationComplete(AT(33), 0, 600, 0));
	OTF2_EvtWriter_BufferFlush(AT(35), 1037);
	OTF2_EvtWriter_ThreadFork(AT(38), OTF2_PARADIGM_OPENMP, 2);
}

static void second_thread(OTF2_EvtWriter *writer)
{
	IN(WORK, 39, 42,
	   OTF2_EvtWriter_Metric(AT(40), 0, 1, (OTF2_Type[]){OTF2_TYPE_DOUBLE},
				 (OTF2_MetricValue[]){{.floating_point = 2.5}}),
	   OTF2_EvtWriter_CallingContextSample(AT(41), 1, 1, 0));
	OTF2_EvtWriter_Leave(AT(43), MAIN);
	IN(IWRITE, 44, 46,
	   OTF2_EvtWriter_IoOperationBegin(AT(45), 0, OTF2_IO_OPERATION_MODE_WRITE, OTF2_IO_OPERATION_FLAG_NON_BLOCKING,
					   80, 2),
	   OTF2_EvtWriter_IoOperationIssued(AT(45), 0, 2));
	IN(WAIT, 47, 49, OTF2_EvtWriter_IoOperationComplete(AT(48), 0, 70, 2));
	IN(FLUSH, 50, 52, OTF2_EvtWriter_RmaOpCompleteNonBlocking(AT(51), 0, 0),
	   OTF2_EvtWriter_RmaOpCompleteRemote(AT(51), 0, 0));
	IN(BCAST, 53, 55, OTF2_EvtWriter_MpiCollectiveBegin(AT(53)),
	   OTF2_EvtWriter_MpiCollectiveEnd(AT(54), OTF2_COLLECTIVE_OP_BCAST, BRIDGE, OTF2_COLLECTIVE_ROOT_SELF, 4, 0));
	IN(BCAST, 56, 58, OTF2_EvtWriter_MpiCollectiveBegin(AT(56)),
	   OTF2_EvtWriter_MpiCollectiveEnd(AT(57), OTF2_COLLECTIVE_OP_BCAST, BRIDGE, OTF2_COLLECTIVE_ROOT_THIS_GROUP, 0,
					   0));
	OTF2_EvtWriter_CallingContextEnter(AT(58), 2, 2);
	OTF2_EvtWriter_CallingContextSample(AT(58), 3, 2, 0);
	OTF2_EvtWriter_CallingContextLeave(AT(58), 2);
}

static void other_process(OTF2_EvtWriter *writer)
{
	IN(IRECV, 1, 3, OTF2_EvtWriter_MpiIrecvRequest(AT(2), 7));
	IN(RECV, 4, 13, OTF2_EvtWriter_MpiRecv(AT(12), 0, BRIDGE, 5, 50));
	IN(WAIT, 14, 16, OTF2_EvtWriter_MpiIrecv(AT(15), 1, REVERSED, 4, 40, 7));
	OTF2_EvtWriter_Enter(AT(17), RECV);
	OTF2_EvtWriter_MpiRequestTest(AT(20), 8);
}

int main(int argc, char **argv)
{
	OTF2_Archive *archive = OTF2_Archive_Open(argv[argc - 1], "run", OTF2_FILEMODE_WRITE, 1 << 20, 1 << 20,
						  OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
	OTF2_Archive_SetFlushCallbacks(archive, &(OTF2_FlushCallbacks){.otf2_pre_flush = flush}, NULL);
	OTF2_Archive_SetSerialCollectiveCallbacks(archive);
	OTF2_Archive_OpenEvtFiles(archive);
	first_thread(OTF2_Archive_GetEvtWriter(archive, FIRST));
	second_thread(OTF2_Archive_GetEvtWriter(archive, SECOND_THREAD));
	other_process(OTF2_Archive_GetEvtWriter(archive, OTHER));
	define(OTF2_Archive_GetGlobalDefWriter(archive));
	return OTF2_Archive_Close(archive) != OTF2_SUCCESS;
}
