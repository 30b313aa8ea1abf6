#include "monitor/record/gather/death.h"

#include "monitor/part/crash.h"

/* A signal takes a moment to arrive: a process that lived a second longer has survived it. One that the process noted
 * itself counts unless it went on working, since a core file may take minutes to write. */
struct death death_of(const struct part *part)
{
	static const char *const causes[] = {
		[PRESENCE_RUNNING] = "running", [PRESENCE_STOPPED] = "stopped", [PRESENCE_UNKNOWN] = "unknown"};
	if (part->presence != PRESENCE_GONE)
		return (struct death){time_of(&part->scale, part->until_ticks), causes[part->presence], true};
	int64_t active = time_of(&part->scale, part->last_ticks), seen = time_of(&part->scale, part->life_ticks);
	int64_t known = part->life ? GREATER(seen, active) : active;
	if (part->killed && known < part->killed + SECOND)
		return (struct death){GREATER(part->killed, active), "kill", true};
	if (part->ended)
		return (struct death){GREATER(time_of(&part->scale, part->end_ticks), active), "exit", true};
	if (part->signal && part->signal_ticks >= part->last_ticks && part->life != LIFE_GOES_ON)
		return (struct death){time_of(&part->scale, part->signal_ticks),
				      signal_is_crash(part->signal) ? "crash" : "job", true};
	if (!part->life)
		return (struct death){known, "unknown", false};
	return (struct death){known, part->life == LIFE_ENDED ? "death" : "job", true};
}
