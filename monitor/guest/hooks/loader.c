/* How the monitor hears of what is loaded. */
#include "monitor/guest/core/safety.h"
#include "monitor/guest/hooks/hooks.h"

static void (*start_gprof)(void);

static void on_load(void)
{
	hooks_update();
	TELL_SOURCES(loaded);
	if (start_gprof)
		start_gprof();
}

EXPORT void __gmon_start__(void) __attribute__((alias("on_load"))); // NOLINT(bugprone-reserved-identifier)

/* A program built with -pg has its own __gmon_start__, which comes before ours. */
static const struct hook_set gprof_hooks = {HOOK_PROGRAM_EXPORTS, (const char *const[]){"__gmon_start__", NULL},
					    &(const struct hook){"__gmon_start__", on_load, (void **)&start_gprof}, 1};

__attribute__((constructor)) static void on_start(void)
{
	hooks_update();
}

/* Not at the part's start, whose lock another thread may want while it holds the loader's. */
static void on_track(struct live_track *track)
{
	(void)track;
	safety_start();
	hooks_start_late();
}

extern const struct hook_set thread_start_hooks;

const struct source loader_source = {"loader", .hooks = HOOK_SETS(&gprof_hooks, &thread_start_hooks),
				     .track_start = on_track};
