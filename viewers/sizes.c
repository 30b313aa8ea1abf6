/* Messages by size, in powers of two: how many there are, and how much of the traffic they carry. */
#include <math.h>

#include "monitor/trace/scan.h"
#include "viewers/axis.h"
#include "viewers/pictures.h"

/* Class 0 is the empty message, and class c starts at 2^(c - 1) bytes. */
enum { CLASSES = 64, CLASSES_SHOWN_MIN = 8, PANEL_HEIGHT = 150, PANEL_PITCH = PANEL_HEIGHT + 56, TOP = PLOT_TOP + 18 };

struct histogram {
	double messages[CLASSES], bytes[CLASSES];
	double all_messages, all_bytes;
	int first, end; /* the classes shown */
};

static struct phrase class_start(int class)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	return class ? phrase_of("%d %s", 1 << (class - 1) % 10, units[(class - 1) / 10]) : phrase_of("0");
}

static void draw_panel(struct sink *sink, const struct histogram *histogram, const double *amounts, double sum,
		       struct box plot)
{
	int classes = histogram->end - histogram->first;
	double pitch = plot.width / classes, top = 1;
	for (int c = histogram->first; c < histogram->end && sum > 0; c++)
		top = fmax(top, 100 * amounts[c] / sum);
	top *= 1.14; /* room for the label of the highest bar */
	axis_linear(sink, plot, LEFT, 0, top, plain_ticks(0, fmin(top, 100), 5, 1), "share (%)");
	for (int c = histogram->first; c < histogram->end; c++) {
		if (amounts[c] == 0)
			continue;
		double x = plot.x + (c - histogram->first) * pitch, share = amounts[c] / sum;
		double height = fmax(1.5, plot.height * 100 * share / top), y = plot.y + plot.height - height;
		svg_rect(sink, (struct box){x + 1, y, pitch - 2, height}, state_looks[STATE_SENDING].colour);
		if (pitch >= 5 * CHARACTER_WIDTH)
			svg_text(sink, x + pitch / 2, y - 5, CENTRED " font-size=\"12\"", phrase_share(share).text);
	}
	int step = (int)ceil(8 * CHARACTER_WIDTH / pitch);
	for (int c = histogram->first; c <= histogram->end; c += step)
		axis_tick(sink, plot, BELOW, (double)(c - histogram->first) / classes, class_start(c).text);
}

static void choose_classes(struct histogram *histogram)
{
	histogram->end = CLASSES;
	while (histogram->messages[histogram->first] == 0)
		histogram->first++;
	while (histogram->messages[histogram->end - 1] == 0)
		histogram->end--;
	while (histogram->end - histogram->first < CLASSES_SHOWN_MIN) {
		histogram->first -= histogram->first > 0;
		histogram->end += histogram->end < CLASSES;
	}
}

static void draw(struct sink *sink, struct trace *trace, struct histogram *histogram)
{
	struct box upper = {PLOT_LEFT, TOP, PLOT_WIDTH, PANEL_HEIGHT}, lower = upper;
	lower.y += PANEL_PITCH;
	if (histogram->all_messages == 0) {
		svg_begin_run(sink, TOP + PANEL_HEIGHT + MARGIN, trace, "Message sizes", NULL);
		svg_nothing(sink, upper, "no messages");
		return;
	}
	choose_classes(histogram);
	struct phrase mean =
		phrase_of("the mean message has %s", human_bytes(histogram->all_bytes / histogram->all_messages).text);
	svg_begin_run(sink, lower.y + PANEL_HEIGHT + AXIS_HEIGHT + 6, trace, "Message sizes", mean.text);
	svg_text(sink, PLOT_LEFT, upper.y - 9, BOLD,
		 phrase_of("Messages: %s in all", human_count(llround(histogram->all_messages)).text).text);
	draw_panel(sink, histogram, histogram->messages, histogram->all_messages, upper);
	axis_title(sink, upper, BELOW, "");
	svg_text(sink, PLOT_LEFT, lower.y - 9, BOLD,
		 phrase_of("Bytes: %s in all", human_bytes(histogram->all_bytes).text).text);
	draw_panel(sink, histogram, histogram->bytes, histogram->all_bytes, lower);
	axis_title(sink, lower, BELOW, "size of a message (a bar includes its left edge)");
}

int sizes_svg(struct trace *trace, struct sink *sink)
{
	struct histogram histogram = {0};
	struct scan *scan = scan_open(trace, (struct selection){.kinds = KIND_BIT(KIND_SEND), .by_thread = true});
	for (const struct event *send; (send = scan_next(scan));) {
		int64_t bytes = GREATER(0, send->bytes);
		int class = bytes ? CLASSES - __builtin_clzll((uint64_t)bytes) : 0;
		histogram.messages[class]++;
		histogram.all_messages++;
		histogram.bytes[class] += (double)bytes;
		histogram.all_bytes += (double)bytes;
	}
	if (scan_close(scan) < 0)
		return -1;
	draw(sink, trace, &histogram);
	svg_end(sink);
	return 0;
}
