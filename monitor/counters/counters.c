#include "monitor/counters/counters.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "monitor/counters/papi.h"
#include "monitor/part/clock.h"

enum { CPU, SYSTEM, FAULTS, SWITCHES, MEMORY, OWN };

static int own_place(const char *name)
{
	static const char *const names[OWN] = {"cpu", "system", "faults", "switches", "memory"};
	int place = OWN - 1;
	while (place >= 0 && strcmp(names[place], name) != 0)
		place--;
	return place;
}

static const char *add(struct meters *meters, const char *name, size_t length)
{
	if (meters->count == METERS_MAX)
		return "at most 16 counters can be read";
	struct counter *meter = &meters->each[meters->count++];
	snprintf(meter->name, sizeof meter->name, "%.*s", (int)length, name);
	meters->culprit = meter->name;
	for (const struct counter *earlier = meters->each; earlier < meter; earlier++)
		if (strcmp(earlier->name, meter->name) == 0)
			return "it is named twice";
	meter->own = own_place(meter->name);
	meters->usage |= meter->own > CPU;
	if (meter->own >= 0)
		return NULL;
	const char *failure = papi_load();
	return failure ? failure : papi_add(&meters->set, meter->name);
}

const char *meters_open(struct meters *meters, const char *list)
{
	*meters = (struct meters){.set = NO_SET, .culprit = list};
	for (const char *name = list; *(name += strspn(name, ", "));) {
		size_t length = strcspn(name, ", ");
		const char *failure = add(meters, name, length);
		if (failure)
			return failure;
		name += length;
	}
	meters->culprit = list;
	if (!meters->count)
		return "no counter is named";
	return meters->set == NO_SET ? NULL : papi_start(meters->set);
}

bool meters_read(const struct meters *meters, int64_t values[METERS_MAX])
{
	long long events[METERS_MAX], *event = events;
	struct rusage usage = {0};
	struct timespec cpu = {0};
	if (meters->set != NO_SET && papi_read(meters->set, events))
		return false;
	if (meters->usage)
		getrusage(RUSAGE_THREAD, &usage);
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
	const int64_t own[OWN] = {
		[CPU] = cpu.tv_sec * SECOND + cpu.tv_nsec,
		[SYSTEM] = nanoseconds_in(usage.ru_stime),
		[FAULTS] = usage.ru_minflt + usage.ru_majflt,
		[SWITCHES] = usage.ru_nvcsw + usage.ru_nivcsw,
		[MEMORY] = usage.ru_maxrss * 1024,
	};
	for (int i = 0; i < meters->count; i++)
		values[i] = meters->each[i].own < 0 ? *event++ : own[meters->each[i].own];
	return true;
}

bool meter_is_sum(const struct counter *meter)
{
	return meter->own != MEMORY;
}

void meters_close(struct meters *meters)
{
	papi_end(&meters->set);
}
