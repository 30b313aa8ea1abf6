#include "viewers/svg/svg.h"

#include <string.h>

#include "filters/model/gaps.h"
#include "filters/text/quote.h"

enum { TEXT_MAX = 140, PROGRAM_MAX = 40, ELLIPSIS_WIDTH = 12 };

/* XML has no way to write controls, U+FFFE or U+FFFF. */
static size_t xml_character_length(const char *text, size_t available)
{
	size_t length = utf8_length(text, available);
	bool reserved = length == 3 && memcmp(text, "\xef\xbf", 2) == 0 && (unsigned char)text[2] >= 0xbe;
	return (unsigned char)*text < ' ' || *text == 0x7f || reserved ? 0 : length;
}

void svg_escaped(struct sink *sink, const char *text, size_t most)
{
	const char *end = text + strlen(text);
	for (size_t shown = 0; text < end;) {
		size_t length = xml_character_length(text, (size_t)(end - text));
		shown += length ? 1 : strlen("\\ooo");
		if (shown + (text + GREATER(length, 1) < end) > most) {
			sink_text(sink, "&#8230;");
			return;
		}
		if (!length)
			sink_print(sink, "\\%03o", (unsigned char)*text);
		else if (strchr("<>&\"", *text))
			sink_print(sink, "&#%d;", *text);
		else
			sink_bytes(sink, text, length);
		text += GREATER(length, 1);
	}
}

/* In Helvetica, roughly. Of a character beyond ASCII, only the first byte counts. */
static double byte_width(char byte)
{
	if ((byte & 0xc0) == 0x80)
		return 0;
	if (strchr("fijlrtI .,/:", byte))
		return 3.8;
	return strchr("mwMW%@", byte) ? 11 : byte >= 'A' && byte <= 'Z' ? 9.2 : 7.2;
}

double svg_text_width(const char *text)
{
	double width = 0;
	for (; *text; text++)
		width += byte_width(*text);
	return width;
}

static void put_text(struct sink *sink, double x, double y, const char *style, const char *text, size_t most)
{
	sink_print(sink, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y, style);
	svg_escaped(sink, text, most);
	sink_text(sink, "</text>\n");
}

void svg_text_within(struct sink *sink, double x, double y, double width, const char *style, const char *text)
{
	size_t most = 1; /* the ellipsis */
	double left = width - ELLIPSIS_WIDTH;
	for (const char *byte = text; *byte && (left -= byte_width(*byte)) >= 0; byte++)
		most += byte_width(*byte) > 0;
	put_text(sink, x, y, style, text, svg_text_width(text) <= width ? SIZE_MAX : most);
}

void svg_text(struct sink *sink, double x, double y, const char *style, const char *text)
{
	put_text(sink, x, y, style, text, TEXT_MAX);
}

void svg_rect(struct sink *sink, struct box box, const char *colour)
{
	sink_print(sink, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"/>\n", box.x, box.y,
		   box.width, box.height, colour);
}

void svg_line(struct sink *sink, double x1, double y1, double x2, double y2, const char *colour)
{
	sink_print(sink, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1, y1, x2, y2, colour);
}

void svg_nothing(struct sink *sink, struct box box, const char *why)
{
	svg_rect(sink, box, "#f6f7f8");
	svg_text(sink, box.x + box.width / 2, box.y + box.height / 2 + 4, CENTRED FAINT, why);
}

void svg_begin(struct sink *sink, double height, const char *title, const char *remark)
{
	sink_print(sink,
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" "
		   "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"" INK
		   "\" role=\"img\">\n<title>",
		   FIGURE_WIDTH, height, FIGURE_WIDTH, height);
	svg_escaped(sink, title, TEXT_MAX);
	sink_text(sink, "</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
	svg_text(sink, MARGIN, 30, " font-size=\"18\"" BOLD, title);
	svg_text(sink, MARGIN, 51, FAINT, remark);
}

void svg_begin_run(struct sink *sink, double height, struct trace *trace, const char *title, const char *remark)
{
	const struct word *program = program_name(trace);
	const struct word *line =
		word_format("%.*s%s%s%s%s", PROGRAM_MAX, program ? program->text : "", program ? ": " : "",
			    run_extent(trace).text, remark ? "; " : "", remark ? remark : "");
	svg_begin(sink, height, title, line->text);
	const char *note = damage_note(trace) ?: basis_note(trace);
	if (note)
		svg_text(sink, FIGURE_WIDTH - MARGIN, 30, FLUSH_RIGHT BOLD, note);
}

void svg_end(struct sink *sink)
{
	sink_text(sink, "</svg>\n");
}

size_t state_keys(struct legend_key keys[STATES], const struct cell *total)
{
	static const enum state order[STATES] = {STATE_COMPUTING, STATE_WAITING,    STATE_SENDING,
						 STATE_RECEIVING, STATE_COLLECTIVE, STATE_ONE_SIDED,
						 STATE_IO,	  STATE_OTHER,	    STATE_MONITOR};
	size_t count = 0;
	for (const enum state *state = order; state < order + STATES; state++) {
		if (total->time[*state] <= 0)
			continue;
		struct phrase share = phrase_share(total->time[*state] / cell_sum(total));
		keys[count++] = (struct legend_key){.label = phrase_of("%s %s", state_looks[*state].label, share.text),
						    .colour = state_looks[*state].colour};
	}
	return count;
}

double svg_legend(struct sink *sink, double y, const struct legend_key *keys, size_t count)
{
	double x = PLOT_LEFT, top = y;
	for (const struct legend_key *key = keys; key < keys + count; key++) {
		double indent = key->symbol ? 26 : 18;
		double width = indent + svg_text_width(key->label.text);
		if (x + width > FIGURE_WIDTH - MARGIN) {
			x = PLOT_LEFT;
			y += LINE_HEIGHT;
		}
		if (sink && key->symbol)
			sink_print(sink, "<g transform=\"translate(%.1f %.1f)\">%s</g>\n", x, y + 4, key->symbol);
		else if (sink)
			svg_rect(sink, (struct box){x, y + 4, 12, 12}, key->colour);
		if (sink)
			svg_text(sink, x + indent, y + 14.5, "", key->label.text);
		x += width + 18;
	}
	return count ? y + LINE_HEIGHT - top : 0;
}
