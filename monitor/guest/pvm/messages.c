#include "monitor/guest/pvm/messages.h"

#include <pvmproto.h>

#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/pvm/comms.h"
#include "monitor/guest/pvm/packing.h"

enum { ENCODING_IN_PLACE = 0x20000000 }; /* as pvm_getminfo shows it */

struct notice {
	struct {
		int32_t context, tag;
	} key;
};

/* What libpvm3 itself will tell the task, in messages that bear the task's own tid. */
static struct map notices = MAP_OF(struct notice);

/* Where the running pvm_precv found its message. */
static int precv_context;

static bool is_programs(int tid, int context)
{
	if (UNLIKELY(context == SYSCTX_DG)) {
		static bool noted;
		if (!noted)
			TROUBLE("libgpvm3 is linked statically, so group operations show only as the calls that they make");
		noted = true;
	}
	return tid_is_task(tid) && !context_is_system(context);
}

static void address(struct line *line, int tid, int tag, int context)
{
	line->peer = peer_of(tid);
	line->tag = tag == -1 ? LINE_NO_TAG : tag;
	line->comm = context_label(context);
}

/* Until it returns, the call's own line shows whom it waits for. */
static void show_partner(struct call *call, int tid, int tag)
{
	int context = context_now();
	if (!context_is_system(context))
		address(call->line, tid, tag, context);
}

static void describe(struct line *line, int tid, int tag, int context, uint32_t variable)
{
	address(line, tid, tag, context);
	if (UNLIKELY(variable))
		pairs_add(&line->pairs, KEY_BUF, variable);
}

static void sent(struct call *call, int tid, int tag, int64_t bytes, uint32_t variable)
{
	int context = context_now();
	if (is_programs(tid, context))
		describe(call_starts(call, KIND_SEND, bytes), tid, tag, context, variable);
}

/* True if the message has a line. */
static bool received(struct call *call, const struct pvmminfo *message)
{
	struct notice notice = {{message->ctx, message->tag}};
	if (!is_programs(message->src, message->ctx) || (message->src == task.tid && map_find(&notices, &notice)))
		return false;
	describe(call_ends(call, KIND_RECV, message->len), message->src, message->tag, message->ctx,
		 call_buffer(call, KIND_RECV));
	return call_is_detailed(call);
}

/* Asking about a buffer that exists cannot fail, so pvm_errno stays. */
static struct pvmminfo message_in(int buffer)
{
	struct pvmminfo message = {0};
	if (buffer > 0)
		REAL(getminfo)(buffer, &message);
	return message;
}

void message_received(struct call *call, int buffer)
{
	struct pvmminfo message = message_in(buffer);
	unpacking_begins(received(call, &message) ? call->track : NULL);
}

/* PVM says that a buffer of PvmDataInPlace is empty, and must go on saying so. Its own adding-up is therefore run on a
 * copy of the buffer's header, whose layout has been the same throughout PVM 3.4. */
static int64_t bytes_in_place(int buffer)
{
	static struct header {
		void *links[2], *coder, *fragments[2];
		int references, buffer, length;
	} * (*header_of)(int);
	static int (*add_up)(struct header *);
	if (!header_of) {
		header_of = module_function("midtobuf");
		add_up = module_function("pmsg_setlen");
	}
	const struct header *header = header_of && add_up ? header_of(buffer) : NULL;
	if (!header || header->buffer != buffer)
		return NONE;
	struct header copy = *header;
	add_up(&copy);
	return copy.length;
}

static int64_t bytes_packed(void)
{
	int buffer = REAL(getsbuf)();
	struct pvmminfo message = message_in(buffer);
	return message.enc == ENCODING_IN_PLACE ? bytes_in_place(buffer) : message.len;
}

static void start_send(struct call *call, int tid, int tag, int64_t bytes, uint32_t variable)
{
	show_partner(call, tid, tag);
	sent(call, tid, tag, bytes, variable);
	call_run(call);
}

int pvm_send(int tid, int tag)
{
	struct call *call = task_enter(P_send);
	if (!call)
		return REAL(send)(tid, tag);
	start_send(call, tid, tag, bytes_packed(), packed_variable());
	return task_finish(call, REAL(send)(tid, tag));
}

int pvm_psend(int tid, int tag, void *data, int count, int type)
{
	struct call *call = task_enter(P_psend);
	if (!call)
		return REAL(psend)(tid, tag, data, count, type);
	start_send(call, tid, tag, items_bytes(count, type), call_buffer(call, KIND_SEND));
	return task_finish(call, REAL(psend)(tid, tag, data, count, type));
}

/* PVM sends one message to a task that is listed twice, and none to the sender. */
static void start_multicast(struct call *call, const int *tids, int count, int tag)
{
	KEEP_ERRNO;
	struct receiver {
		int64_t key;
	};
	struct map receivers = MAP_OF(struct receiver);
	for (int i = 0; i < count; i++)
		if (tids[i] != *task.own_tid && !map_try(&receivers, &(int64_t){tids[i]}))
			note_no_memory();
	int64_t bytes = bytes_packed();
	MAP_EACH (&receivers, struct receiver, receiver)
		sent(call, (int)receiver->key, tag, bytes, packed_variable());
	map_free(&receivers);
	call_run(call);
}

/* pvm_bcast asks the group server for the members, and then comes here. */
int pvm_mcast(int *tids, int count, int tag)
{
	struct call *call = task_enter(P_mcast), *sender = call ? call : task_inside(P_bcast);
	if (call)
		show_partner(call, NONE, tag);
	if (sender)
		start_multicast(sender, tids, count, tag);
	int result = REAL(mcast)(tids, count, tag);
	return call ? task_finish(call, result) : result;
}

static void start_receive(struct call *call, int tid, int tag)
{
	show_partner(call, tid, tag);
	call_run(call);
}

static int end_receive(struct call *call, int buffer, int tid, int tag)
{
	task_return(call, buffer);
	call->fruitless = !buffer;
	if (buffer > 0)
		message_received(call, buffer);
	else if (!buffer)
		show_partner(call, tid, tag);
	call_finish(call);
	return buffer;
}

int pvm_recv(int tid, int tag)
{
	struct call *call = task_enter(P_recv);
	if (call)
		start_receive(call, tid, tag);
	int buffer = REAL(recv)(tid, tag);
	if (call)
		return end_receive(call, buffer, tid, tag);
	if (task_inside(P_precv))
		precv_context = message_in(buffer).ctx;
	return buffer;
}

int pvm_nrecv(int tid, int tag)
{
	struct call *call = task_enter(P_nrecv);
	if (!call)
		return REAL(nrecv)(tid, tag);
	start_receive(call, tid, tag);
	return end_receive(call, REAL(nrecv)(tid, tag), tid, tag);
}

int pvm_trecv(int tid, int tag, struct timeval *limit)
{
	struct call *call = task_enter(P_trecv);
	if (!call)
		return REAL(trecv)(tid, tag, limit);
	start_receive(call, tid, tag);
	return end_receive(call, REAL(trecv)(tid, tag, limit), tid, tag);
}

int pvm_precv(int tid, int tag, void *data, int count, int type, int *source, int *actual_tag, int *length)
{
	struct call *call = task_enter(P_precv);
	if (!call)
		return REAL(precv)(tid, tag, data, count, type, source, actual_tag, length);
	struct pvmminfo message = {0};
	start_receive(call, tid, tag);
	precv_context = context_now();
	int result = REAL(precv)(tid, tag, data, count, type, &message.src, &message.tag, &message.len);
	task_return(call, result);
	if (result >= 0) {
		message.ctx = precv_context;
		received(call, &message);
		/* In the library's order, since a program may give one variable for all that it has no use for. */
		if (length)
			*length = message.len;
		if (actual_tag)
			*actual_tag = message.tag;
		if (source)
			*source = message.src;
	}
	call_finish(call);
	return result;
}

/* Its line gets what it found, or else what it looked for. */
int pvm_probe(int tid, int tag)
{
	struct call *call = task_enter(P_probe);
	if (!call)
		return REAL(probe)(tid, tag);
	start_receive(call, tid, tag);
	int buffer = REAL(probe)(tid, tag);
	if (buffer <= 0)
		return end_receive(call, buffer, tid, tag);
	task_return(call, buffer);
	struct pvmminfo message = message_in(buffer);
	address(call->line, message.src, message.tag, message.ctx);
	call_finish(call);
	return buffer;
}

static void expect_notice(int what, int tag, int count, const int *tids)
{
	KEEP_ERRNO;
	bool from_library = what == PvmRouteAdd || what == PvmRouteDelete;
	for (int i = 0; what == PvmTaskExit && i < count; i++)
		from_library |= tids[i] == *task.own_tid;
	if (from_library && !map_try(&notices, &(struct notice){{context_now(), tag}}))
		note_no_memory();
}

int pvm_notify(int what, int tag, int count, int *tids)
{
	struct call *call = task_enter(P_notify);
	if (!call)
		return REAL(notify)(what, tag, count, tids);
	expect_notice(what, tag, count, tids);
	call_run(call);
	return task_finish(call, REAL(notify)(what, tag, count, tids));
}
