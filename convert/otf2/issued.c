#include "convert/otf2/issued.h"

#include "filters/model/calls.h"
#include "monitor/trace/event/attrs.h"

void issued_add(struct issued *issued, const struct issued_transfer *transfer)
{
	*(transfer->key < 0 ? BUFFER_PUSH(&issued->others, struct issued_transfer)
			    : (struct issued_transfer *)map_get(&issued->by_request, transfer)) = *transfer;
}

static void complete(OTF2_EvtWriter *writer, int64_t time, const struct issued_transfer *transfer, bool at_target)
{
	if (transfer->kind == KIND_IO) {
		OTF2_EvtWriter_IoOperationComplete(writer, NULL, time, transfer->handle, transfer->bytes, transfer->id);
		return;
	}
	OTF2_EvtWriter_RmaOpCompleteNonBlocking(writer, NULL, time, transfer->handle, transfer->id);
	if (at_target && transfer->kind != KIND_GET)
		OTF2_EvtWriter_RmaOpCompleteRemote(writer, NULL, time, transfer->handle, transfer->id);
}

bool issued_take_done(struct issued *issued, OTF2_EvtWriter *writer, const struct export_step *step)
{
	struct issued_transfer *transfer =
		map_find(&issued->by_request, &(int64_t){attrs_number(step->line, ATTR_REQ, NONE)});
	if (!transfer)
		return false;
	bool cancelled = attrs_number(step->line, ATTR_CANCELLED, 0);
	if (cancelled && transfer->kind == KIND_IO)
		OTF2_EvtWriter_IoOperationCancelled(writer, NULL, step->time, transfer->handle, transfer->id);
	else if (!cancelled && !attrs_number(step->line, ATTR_FREED, 0))
		complete(writer, step->time, transfer, false);
	map_remove(&issued->by_request, transfer);
	return true;
}

enum completion { COMPLETES_NOTHING, COMPLETES_FILE, COMPLETES_AT_ORIGIN, COMPLETES_AT_TARGET };

static enum completion completion_by(const struct event *call)
{
	struct call_type type = call_type(call->name);
	switch (type.class) {
	case CALL_IO:
		return type.operation == OP_SPLIT_END ? COMPLETES_FILE : COMPLETES_NOTHING;
	case CALL_WIN_FLUSH:
		if (type.operation == OP_WIN_SYNC)
			return COMPLETES_NOTHING;
		return type.operation == OP_FLUSH_LOCAL ? COMPLETES_AT_ORIGIN : COMPLETES_AT_TARGET;
	case CALL_WIN_COMPLETE:
		return COMPLETES_AT_ORIGIN;
	case CALL_WIN_FENCE:
	case CALL_WIN_UNLOCK:
	case CALL_WIN_FREE:
		return COMPLETES_AT_TARGET;
	default:
		return COMPLETES_NOTHING;
	}
}

void issued_take_end(struct issued *issued, OTF2_EvtWriter *writer, const struct export_step *step)
{
	const struct event *call = &step->slice->line;
	enum completion completion = issued->others.length ? completion_by(call) : COMPLETES_NOTHING;
	if (!completion || attrs_has(call, ATTR_UNFINISHED) || attrs_has(call, ATTR_ERROR))
		return;
	const struct ident *object = attrs_ident(call, completion == COMPLETES_FILE ? "file" : "win");
	size_t kept = 0;
	BUFFER_EACH (&issued->others, struct issued_transfer, transfer)
		if (transfer->object == object && (transfer->kind == KIND_IO) == (completion == COMPLETES_FILE) &&
		    (call->peer == NONE || call->peer == transfer->peer))
			complete(writer, step->time, transfer, completion == COMPLETES_AT_TARGET);
		else
			BUFFER_ITEMS(&issued->others, struct issued_transfer)[kept++] = *transfer;
	issued->others.length = kept * sizeof(struct issued_transfer);
}

void issued_free(struct issued *issued)
{
	map_free(&issued->by_request);
	buffer_free(&issued->others);
}
