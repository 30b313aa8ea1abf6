#include "monitor/trace/event/event.h"

const char kind_names[KINDS][8] = {
	[KIND_CALL] = "call",	[KIND_SEND] = "send",	  [KIND_POST] = "post",	  [KIND_RECV] = "recv",
	[KIND_DONE] = "done",	[KIND_COLL] = "coll",	  [KIND_PUT] = "put",	  [KIND_GET] = "get",
	[KIND_ACC] = "acc",	[KIND_IO] = "io",	  [KIND_ENTER] = "enter", [KIND_LEAVE] = "leave",
	[KIND_FLUSH] = "flush", [KIND_DEF] = "def",	  [KIND_SPAWN] = "spawn", [KIND_MARK] = "mark",
	[KIND_COUNT] = "count", [KIND_SAMPLE] = "sample", [KIND_SKIP] = "skip",	  [KIND_GAP] = "gap",
};
