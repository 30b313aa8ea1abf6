#include "filters/views/tagless.h"

#include "filters/model/gaps.h"
#include "monitor/trace/scan.h"

static struct channel without_tag(struct channel channel)
{
	channel.tag = NO_TAG;
	return channel;
}

static bool is_tagless(const struct gaps *gaps, const struct channel *channel)
{
	return map_find(&gaps->tagless, &(int64_t){channel->from}) || map_find(&gaps->tagless, &(int64_t){channel->to});
}

static void sum_by_nodes(struct backlog *backlog, const struct gaps *gaps, struct map *unknown)
{
	struct map known = MAP_OF(struct channel_count);
	MAP_EACH (&backlog->flying, struct channel_count, flying) {
		struct channel all = without_tag(flying->key);
		if (is_tagless(gaps, &all))
			channel_count_add(unknown, &all, flying->count);
		else
			channel_count_add(&known, &flying->key, flying->count);
	}
	map_free(&backlog->flying);
	backlog->flying = known;
}

int tagless_recover(struct backlog *backlog, struct window window, struct map *unknown)
{
	const struct gaps *gaps = has_gaps(backlog->trace) ? gaps_of(backlog->trace) : NULL;
	if (!gaps || !gaps->tagless.count)
		return gaps || !has_gaps(backlog->trace) ? 0 : -1;
	sum_by_nodes(backlog, gaps, unknown);
	struct map sent = MAP_OF(struct channel_count);
	struct scan *scan =
		scan_open(backlog->trace, (struct selection){NULL, KIND_BIT(KIND_SEND) | KIND_BIT(KIND_RECV),
							     window.from, window.until, .quiet = true});
	for (const struct event *line; unknown->count && (line = scan_next(scan)) && !event_is_total(line);) {
		struct channel channel = channel_of(line, line->kind == KIND_SEND), all = without_tag(channel);
		if (channel_count(unknown, &all) <= 0)
			continue;
		if (line->kind == KIND_SEND || channel_count(&sent, &channel)) {
			channel_count_add(&sent, &channel, line->kind == KIND_SEND ? 1 : -1);
		} else {
			channel_count_add(&backlog->flying, &channel, 1);
			channel_count_add(unknown, &all, -1);
		}
	}
	map_free(&sent);
	return scan_close(scan);
}
