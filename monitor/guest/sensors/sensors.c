/* Gives each track the counters that were asked for. */
#include <pthread.h>

#include "monitor/counters/counters.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/track.h"

struct sensors {
	struct meters meters;
	bool counting;
	uint32_t name, keys[METERS_MAX];
	int64_t earlier[METERS_MAX]; /* the counts of the track's earlier threads */
};

static void start_counting(struct sensors *sensors, const char *list)
{
	const char *failure = meters_open(&sensors->meters, list);
	if (failure) {
		TROUBLE("cannot count %s: %s", sensors->meters.culprit, failure);
		return;
	}
	sensors->name = label_of("counters");
	for (int i = 0; i < sensors->meters.count; i++)
		sensors->keys[i] = label_of(sensors->meters.each[i].name);
	sensors->counting = true;
	__atomic_or_fetch(&probe.mode, MODE_COUNTERS, __ATOMIC_RELAXED);
}

static void start(struct live_track *track)
{
	static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
	const char *list = SETTING("COUNTERS");
	struct sensors *sensors = track->sensors = track->sensors ?: list ? calloc(1, sizeof *sensors) : NULL;
	if (!sensors)
		return;
	pthread_mutex_lock(&starting);
	start_counting(sensors, list);
	pthread_mutex_unlock(&starting);
}

static void stop(struct live_track *track)
{
	struct sensors *sensors = track->sensors;
	int64_t values[METERS_MAX];
	if (!sensors)
		return;
	bool is_read = sensors->counting && meters_read(&sensors->meters, values);
	for (int i = 0; is_read && i < sensors->meters.count; i++)
		sensors->earlier[i] += meter_is_sum(&sensors->meters.each[i]) ? values[i] : 0;
	if (sensors->meters.count)
		meters_close(&sensors->meters);
	sensors->meters = (struct meters){0};
	sensors->counting = false;
}

static void close_track(struct live_track *track)
{
	free(track->sensors);
}

static void read_counters(struct live_track *track)
{
	KEEP_ERRNO;
	const struct sensors *sensors = track->sensors;
	int64_t values[METERS_MAX], now = clock_ticks();
	if (!sensors || !sensors->counting || probe.mode & MODE_PAUSED || !meters_read(&sensors->meters, values))
		return;
	if (track->pause_ticks)
		track_show_pause(track);
	struct line *line = NULL;
	for (int i = 0; i < sensors->meters.count; i++) {
		if (i % EVENT_VALUES == 0)
			line = track_line(track, KIND_COUNT, now, sensors->name, 0);
		pairs_add(&line->pairs, sensors->keys[i], sensors->earlier[i] + values[i]);
	}
}

const struct source sensors_source = {"sensors", .track_start = start, .boundary = read_counters, .track_end = stop,
				      .track_close = close_track};
