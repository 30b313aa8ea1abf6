/* Pablo's SDDF, in ASCII: a record for each line, named after its kind. It keeps to what PVM's reader takes. */
#include "convert/common/text.h"
#include "convert/formats/formats.h"
#include "filters/model/cut.h"
#include "monitor/trace/event/line.h"
#include "monitor/trace/scan.h"

enum { FIRST_TAG = 1002 };

/* An SDDF int has 32 bits, so tags and sizes are doubles. */
static const struct {
	const char *key, *meaning, *declaration;
} fields[] = {
	{"Seconds", "time since the start", "double \"Seconds\""},
	{"Dur", "duration in seconds", "double \"Duration\""},
	{"Node", "process", "int \"Node\""},
	{"Thread", "thread of the process", "int \"Thread\""},
	{"Name", "call, region or fact", "char \"Name\"[]"},
	{"Peer", "other node or root, or -1", "int \"Peer\""},
	{"Tag", "message tag, or -1", "double \"Tag\""},
	{"Bytes", "size, or -1", "double \"Bytes\""},
	{"Comm", "communicator", "char \"Communicator\"[]"},
	{"Site", "source position", "char \"Site\"[]"},
	{"Attrs", "further pairs of key and value", "char \"Attributes\"[]"},
};

static void describe(struct sink *sink, enum kind kind)
{
	sink_print(sink, "#%d:\n\"%s(0)\" {\n", FIRST_TAG + 2 * kind, kind_names[kind]);
	for (size_t i = 0; i < COUNT(fields); i++)
		sink_print(sink, "\t// \"%s\" \"%s\"\n\t%s;\n", fields[i].key, fields[i].meaning,
			   fields[i].declaration);
	sink_text(sink, "};;\n\n");
}

static void put_string(struct sink *sink, const char *token, size_t length)
{
	char text[PLAIN_MAX + 1];
	length = plain_text(text, token, length);
	sink_text(sink, ", [");
	sink_integer(sink, (int64_t)length + 1);
	sink_text(sink, "] { \"");
	sink_bytes(sink, text, length);
	sink_text(sink, "\" }");
}

static void put_word(struct sink *sink, const struct word *word)
{
	put_string(sink, word_token(word), word ? word->token_length : 1);
}

static void put_integer(struct sink *sink, int64_t number)
{
	sink_text(sink, ", ");
	sink_integer(sink, number);
}

static void put_record(struct sink *sink, const struct event *line, struct buffer *scratch)
{
	char *attrs = must_alloc(buffer_room(scratch, line_room(line)));
	sink_text(sink, "\"");
	sink_text(sink, kind_names[line->kind]);
	sink_text(sink, "(0)\" { ");
	sink_seconds(sink, line->time);
	sink_text(sink, ", ");
	sink_seconds(sink, line->dur);
	put_integer(sink, line->node);
	put_integer(sink, line->thread);
	put_word(sink, line->name);
	put_integer(sink, line->peer);
	put_integer(sink, line->tag == NO_TAG ? NONE : line->tag);
	put_integer(sink, line->bytes);
	char room[IDENT_ROOM];
	const char *comm = ident_token(line->comm, room);
	put_string(sink, comm, strlen(comm));
	put_word(sink, line->site);
	put_string(sink, attrs, (size_t)(line_put_attrs(attrs, line) - attrs));
	sink_text(sink, " };;\n");
}

int pablo_file(struct trace *trace, struct sink *sink)
{
	sink_text(sink, "SDDFA\n/*\n * \"creator\" \"aimsfs\"\n */ ;;\n\n");
	for (enum kind kind = 0; kind < KINDS; kind++)
		if (trace->kinds & KIND_BIT(kind))
			describe(sink, kind);
	struct buffer scratch = {0};
	struct scan *scan = scan_open(trace, (struct selection){0});
	for (const struct event *line; !sink->failed && (line = scan_next(scan));) {
		struct event pathless = *line;
		pathless.path = 0;
		if (!event_defines(line, "path"))
			put_record(sink, &pathless, &scratch);
	}
	buffer_free(&scratch);
	return scan_close(scan);
}
