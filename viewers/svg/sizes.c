/* Messages by size, in powers of two: how many there are, and how much of the traffic they carry. */
#include <math.h>

#include "filters/tables/traffic.h"
#include "viewers/data/pictures.h"
#include "viewers/svg/axis.h"

enum { CLASSES_SHOWN_MIN = 8, PANEL_HEIGHT = 150, PANEL_PITCH = PANEL_HEIGHT + 56, TOP = PLOT_TOP + 18 };

struct histogram {
	struct sizes sizes;
	int first, end; /* the classes shown */
};

static double share_of(const struct histogram *histogram, int class, bool of_bytes)
{
	const struct volume *part = &histogram->sizes.classes[class], *all = &histogram->sizes.all;
	return of_bytes ? (double)part->bytes / (double)GREATER(all->bytes, 1)
			: (double)part->messages / (double)all->messages;
}

static struct phrase class_start(int class)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	return class ? phrase_of("%d %s", 1 << (class - 1) % 10, units[(class - 1) / 10]) : phrase_of("0");
}

static void draw_panel(struct sink *sink, const struct histogram *histogram, bool of_bytes, struct box plot)
{
	int classes = histogram->end - histogram->first;
	double pitch = plot.width / classes, top = 1;
	for (int c = histogram->first; c < histogram->end; c++)
		top = fmax(top, 100 * share_of(histogram, c, of_bytes));
	top *= 1.14; /* room for the label of the highest bar */
	axis_linear(sink, plot, LEFT, 0, top, plain_ticks(0, fmin(top, 100), 5, 1), "share (%)");
	for (int c = histogram->first; c < histogram->end; c++) {
		double x = plot.x + (c - histogram->first) * pitch, share = share_of(histogram, c, of_bytes);
		if (share == 0)
			continue;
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
	histogram->end = SIZE_CLASSES;
	while (!histogram->sizes.classes[histogram->first].messages)
		histogram->first++;
	while (!histogram->sizes.classes[histogram->end - 1].messages)
		histogram->end--;
	while (histogram->end - histogram->first < CLASSES_SHOWN_MIN) {
		histogram->first -= histogram->first > 0;
		histogram->end += histogram->end < SIZE_CLASSES;
	}
}

static void draw(struct sink *sink, struct trace *trace, struct histogram *histogram)
{
	struct box upper = {PLOT_LEFT, TOP, PLOT_WIDTH, PANEL_HEIGHT}, lower = upper;
	lower.y += PANEL_PITCH;
	const struct volume *all = &histogram->sizes.all;
	if (!all->messages) {
		svg_begin_run(sink, TOP + PANEL_HEIGHT + MARGIN, trace, "Message sizes", NULL);
		svg_nothing(sink, upper, "no messages");
		return;
	}
	choose_classes(histogram);
	struct phrase mean =
		phrase_of("the mean message has %s", human_bytes((double)all->bytes / (double)all->messages).text);
	svg_begin_run(sink, lower.y + PANEL_HEIGHT + AXIS_HEIGHT + 6, trace, "Message sizes", mean.text);
	svg_text(sink, PLOT_LEFT, upper.y - 9, BOLD,
		 phrase_of("Messages: %s in all", human_count(all->messages).text).text);
	draw_panel(sink, histogram, false, upper);
	axis_title(sink, upper, BELOW, "");
	svg_text(sink, PLOT_LEFT, lower.y - 9, BOLD,
		 phrase_of("Bytes: %s in all", human_bytes((double)all->bytes).text).text);
	draw_panel(sink, histogram, true, lower);
	axis_title(sink, lower, BELOW, "size of a message (a bar includes its left edge)");
}

int sizes_svg(struct trace *trace, struct sink *sink)
{
	struct histogram histogram = {0};
	if (sizes_count(trace, &histogram.sizes) < 0)
		return -1;
	draw(sink, trace, &histogram);
	svg_end(sink);
	return 0;
}
