/* The records that have no counterpart in a trace, and are only counted. */
#include "convert/otf2/records.h"

/* NOLINTBEGIN(misc-unused-parameters) */

/* clang-format off */
#define LEFT_OUT(X) \
	X(Unknown) X(MeasurementOnOff) X(MpiRequestTest) X(CommCreate) X(CommDestroy) X(ProgramEnd) \
	X(OmpFork) X(OmpJoin) X(OmpAcquireLock) X(OmpReleaseLock) X(OmpTaskCreate) X(OmpTaskSwitch) X(OmpTaskComplete) \
	X(RmaWaitChange) X(RmaOpTest) \
	X(ThreadTaskCreate) X(ThreadTaskSwitch) X(ThreadTaskComplete) X(ThreadCreate) X(ThreadBegin) X(ThreadWait) \
	X(ThreadEnd) X(IoCreateHandle) X(IoDestroyHandle) X(IoDuplicateHandle) X(IoSeek) X(IoChangeStatusFlags) \
	X(IoDeleteFile) X(IoOperationTest) X(IoAcquireLock) X(IoReleaseLock) X(IoTryLock)
/* clang-format on */

#define COUNT_ONLY(what) RECORD(what, (), lines_leave_out(lines, #what))
LEFT_OUT(COUNT_ONLY)

/* NOLINTEND(misc-unused-parameters) */

OTF2_EvtReaderCallbacks *records_callbacks(void)
{
	OTF2_EvtReaderCallbacks *callbacks = must_alloc(OTF2_EvtReaderCallbacks_New());
	/* All callbacks start with the same parameters, and in C's calling conventions the rest may go undeclared. */
#define TAKE_START(what) \
	OTF2_EvtReaderCallbacks_Set##what##Callback(callbacks, \
						    (OTF2_EvtReaderCallback_##what)(void (*)(void))on_##what);
	LEFT_OUT(TAKE_START)
	records_of_code(callbacks);
	records_of_threads(callbacks);
	records_of_messages(callbacks);
	records_of_transfers(callbacks);
	return callbacks;
}
