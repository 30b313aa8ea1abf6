/* Books a frame's events. It counts as filters/views/window.c cuts and monitor/trace/tally.c adds, and so does
 * script/totals.js. */
#include "filters/model/paths.h"
#include "monitor/trace/event/sample.h"
#include "viewers/data/roster.h"
#include "viewers/page/ledger.h"
#include "viewers/page/nest.h"

enum { GROUPS_MAX = 64, NAMED_ACCOUNTS_MAX = 2048 };

struct booking {
	struct frame_ledger *ledger;
	const struct trace *trace;
	const struct paths *paths;
	const struct map *roster;
	size_t per_matrix_group;
	const struct node *first_node;
	size_t place; /* of the node at hand, from the frame's first */
	int64_t step;
	size_t send_accounts;
	struct nest_watch nest;
	struct buffer routines;
};

/* The inner edges are the multiples of a step that has one digit. */
static int64_t lay_edges(struct frame_ledger *ledger)
{
	const struct frame *frame = &ledger->frame;
	int64_t least = (frame->until - frame->from) / (LEDGER_BINS_MAX - 2) + 1, unit = 1;
	while (least / unit >= 10)
		unit *= 10;
	int64_t step = (least + unit - 1) / unit * unit;
	for (int64_t edge = frame->from; edge < frame->until; edge = (edge / step + 1) * step)
		ledger->edges[ledger->bins++] = edge;
	ledger->edges[ledger->bins] = frame->until;
	return step;
}

static size_t bin_of(const struct booking *booking, int64_t time)
{
	int64_t bin = time / booking->step - booking->ledger->frame.from / booking->step;
	return LESSER((size_t)GREATER(bin, 0), booking->ledger->bins - 1);
}

static struct ledger_account account_for(struct booking *booking, struct account_key key)
{
	key.group = (uint16_t)(booking->place / booking->ledger->nodes_per_group);
	return *frame_ledger_open_account(booking->ledger, key);
}

static struct ledger_account account_of_line(struct booking *booking, const struct event *line, enum kind kind)
{
	const struct word *asking = kind == KIND_CALL ? site_outside_wrappers(booking->paths, line) : line->site;
	return account_for(booking, (struct account_key){line->name, line->site, asking, .kind = kind});
}

static void add(struct ledger_account account, enum ledger_figure figure, size_t bin, int64_t amount)
{
	account.figures[figure][bin] = capped_sum(account.figures[figure][bin], amount);
}

static void add_time(const struct booking *booking, struct ledger_account account, enum ledger_figure figure,
		     struct period period, int64_t sign)
{
	const struct frame_ledger *ledger = booking->ledger;
	for (size_t bin = bin_of(booking, period.from); bin < ledger->bins && ledger->edges[bin] < period.until; bin++)
		add(account, figure, bin,
		    sign * (LESSER(period.until, ledger->edges[bin + 1]) - GREATER(period.from, ledger->edges[bin])));
}

/* A window has its share of such a line's calls, but at least one. */
static void count_folded(const struct booking *booking, struct ledger_account account, const struct span *span)
{
	const struct frame_ledger *ledger = booking->ledger;
	int64_t start = span->event.time, time = span->event.dur;
	for (size_t bin = bin_of(booking, start); bin < ledger->bins && ledger->edges[bin] < start + time; bin++) {
		int64_t calls = time_share(span->calls, LESSER(ledger->edges[bin + 1] - start, time), time) -
				time_share(span->calls, GREATER(ledger->edges[bin] - start, 0), time);
		add(account, calls ? FIGURE_COUNT : FIGURE_DOUBT, bin, GREATER(calls, 1));
	}
}

/* A region is in a window that starts as it ends, since its `leave` is. */
static void count_span(const struct booking *booking, struct ledger_account account, const struct span *span,
		       int64_t end)
{
	const struct frame_ledger *ledger = booking->ledger;
	size_t bin = bin_of(booking, span->event.time);
	if (span->event.time >= ledger->frame.from)
		add(account, FIGURE_COUNT, bin++, span->calls);
	for (; bin < ledger->bins && ledger->edges[bin] < end + span->nested.region; bin++)
		add(account, FIGURE_CARRIED, bin, span->calls);
}

/* Whether there is room for the accounts of one more line. It makes some if it can. */
static bool has_room(struct booking *booking)
{
	struct frame_ledger *ledger = booking->ledger;
	while (!ledger->lacks_profile && ledger->accounts.count - booking->send_accounts > NAMED_ACCOUNTS_MAX) {
		ledger->lacks_profile = ledger->nodes_per_group > booking->place;
		if (ledger->lacks_profile)
			break;
		frame_ledger_join_groups(ledger);
		booking->send_accounts = 0;
		MAP_EACH (&ledger->accounts, const struct ledger_account, account)
			booking->send_accounts += account->key.kind == KIND_SEND;
	}
	return !ledger->lacks_profile;
}

static void book_life(void *context, const struct track *track, int64_t start, int64_t end)
{
	struct booking *booking = context;
	booking->place = (size_t)(trace_node(booking->trace, track->node) - booking->first_node);
	nest_thread(&booking->nest);
	if (has_room(booking))
		add_time(booking, account_for(booking, (struct account_key){.kind = KIND_DEF}), FIGURE_TIME,
			 (struct period){start, end}, 1);
}

static void open_span(void *context, struct span *span, const struct span *outer)
{
	(void)outer;
	nest_open(&((struct booking *)context)->nest, span);
}

static void book_span(void *context, const struct span *span, const struct span *outer)
{
	struct booking *booking = context;
	const struct event *event = &span->event;
	bool recursive = nest_close(&booking->nest, span);
	if (event->kind == KIND_FLUSH || !has_room(booking))
		return;
	struct period period = {event->time, span->nested.region ? span->end : event_end(event)};
	struct ledger_account account = account_of_line(booking, event, event->kind);
	if (!span->nested.region && span->calls > 1 && event->dur)
		count_folded(booking, account, span);
	else
		count_span(booking, account, span, period.until);
	add_time(booking, account, recursive ? FIGURE_INNER : FIGURE_TIME, period, recursive ? -1 : 1);
	if (outer)
		add_time(booking, account_of_line(booking, &outer->event, outer->event.kind), FIGURE_INNER, period, 1);
}

static void book_sample(struct booking *booking, const struct event *sample, size_t bin)
{
	int64_t time = sample_time(sample);
	booking->routines.length = 0;
	sample_routines(sample, &booking->routines);
	BUFFER_EACH (&booking->routines, const struct word *, routine) {
		struct ledger_account account =
			account_for(booking, (struct account_key){*routine, .kind = KIND_SAMPLE});
		add(account, FIGURE_TIME, bin, time);
		add(account, FIGURE_INNER, bin, *routine == sample->name ? 0 : time);
	}
}

static void book_send(struct booking *booking, const struct event *send, size_t bin)
{
	size_t known = booking->ledger->accounts.count;
	struct account_key key = {
		.kind = KIND_SEND,
		.from = (uint16_t)(roster_place(booking->roster, send->node) / booking->per_matrix_group),
		.to = (uint16_t)(roster_place(booking->roster, send->peer) / booking->per_matrix_group)};
	struct ledger_account account = account_for(booking, key);
	booking->send_accounts += booking->ledger->accounts.count - known;
	add(account, FIGURE_COUNT, bin, event_repeat(send));
	add(account, FIGURE_TIME, bin, GREATER(send->bytes, 0));
}

static void book_moment(void *context, const struct event *line)
{
	struct booking *booking = context;
	size_t bin = bin_of(booking, line->time);
	if (line->kind == KIND_SEND && line->peer != NONE)
		book_send(booking, line, bin);
	else if (line->kind == KIND_SAMPLE && nest_counts_sample(&booking->nest, line) && has_room(booking))
		book_sample(booking, line, bin);
	else if (line->kind == KIND_MARK && has_room(booking))
		add(account_of_line(booking, line, KIND_MARK), FIGURE_COUNT, bin, 1);
	else if (line->kind == KIND_COUNT && attrs_number(line, ATTR_SKIPPED, 0) > 0 && has_room(booking))
		add(account_of_line(booking, line, KIND_ENTER), FIGURE_COUNT, bin, attrs_number(line, ATTR_SKIPPED, 0));
}

int frame_ledger_fill(struct frame_ledger *ledger, struct trace *trace, struct frame frame)
{
	struct node_range nodes = frame_nodes(trace, &frame);
	*ledger = (struct frame_ledger){frame, .nodes_per_group = group_size(nodes.count, GROUPS_MAX),
					.accounts = MAP_OF(struct ledger_account)};
	struct booking booking = {ledger, trace, paths_of(trace), roster_of(trace), .nest = nest_empty()};
	if (!booking.paths || !booking.roster)
		return -1;
	booking.first_node = trace->nodes + nodes.first;
	booking.per_matrix_group = group_size(booking.roster->count, MATRIX_GROUPS_MAX);
	booking.step = lay_edges(ledger);
	struct span_visitor visitor = {book_life, open_span, book_span, book_moment, &booking, NULL};
	int result = frame_walk(trace, &frame, &visitor);
	ledger->lacks_profile |= booking.nest.is_uneven;
	nest_free(&booking.nest);
	buffer_free(&booking.routines);
	return result;
}
