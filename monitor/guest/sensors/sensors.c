/* Gives each track the counters and the sampler that were asked for. */
#include <pthread.h>

#include "monitor/counters/counters.h"
#include "monitor/guest/core/modules.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/track.h"
#include "monitor/guest/sensors/sampler.h"

struct sensors {
	struct meters meters;
	struct sampler sampler;
	bool counting;
	uint32_t name, keys[METERS_MAX];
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
	const char *list = SETTING("COUNTERS"), *rate = SETTING("SAMPLE");
	struct sensors *sensors = track->sensors = list || rate ? calloc(1, sizeof *sensors) : NULL;
	if (!sensors)
		return;
	pthread_mutex_lock(&starting);
	if (list)
		start_counting(sensors, list);
	const char *failure = rate ? sampler_start(&sensors->sampler, strtol(rate, NULL, 10)) : NULL;
	pthread_mutex_unlock(&starting);
	if (failure)
		TROUBLE("cannot sample: %s", failure);
	if (rate && !track->thread)
		modules_note_all();
}

static void stop(struct live_track *track)
{
	if (!track->sensors)
		return;
	sampler_stop(&track->sensors->sampler);
	if (track->sensors->meters.count)
		meters_close(&track->sensors->meters);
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
		pairs_add(&line->pairs, sensors->keys[i], values[i]);
	}
}

const struct source sensors_source = {"sensors", .track_start = start, .boundary = read_counters, .track_end = stop};
