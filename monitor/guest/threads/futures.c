/* std::future under libstdc++, which waits on a futex and not on a condition. It calls these functions only if it must
 * wait, or if some thread does. */
#include "monitor/guest/threads/waits.h"

#define OF_FUTEX "_ZNSt28__atomic_futex_unsigned_base"
#define WAIT_PARAMETERS "EPjjbNSt6chrono8durationIlSt5ratioILl1ELl1EEEENS2_IlS3_ILl1ELl1000000000EEEE"

typedef bool future_wait(void *self, unsigned *word, unsigned value, bool is_timed, long seconds, long nanoseconds);

static future_wait *real_wait, *real_steady_wait;
static void (*real_notify)(unsigned *word);

#define WAIT(name) \
	static bool wrap_##name(void *self, unsigned *word, unsigned value, bool is_timed, long seconds, \
				long nanoseconds) \
	{ \
		struct live_thread *thread = \
			await_begin(is_timed ? NAME_future_timedwait : NAME_future_wait, CALLER(), word); \
		bool is_in_time = real_##name(self, word, value, is_timed, seconds, nanoseconds); \
		await_end(thread, word); \
		return is_in_time; \
	}
WAIT(wait)
WAIT(steady_wait)

static void wrap_notify(unsigned *word)
{
	int64_t time = clock_ticks();
	real_notify(word);
	release_note(NAME_future_set, CALLER(), (uintptr_t)word, time);
}

static const struct hook hooks[] = {
	{OF_FUTEX "19_M_futex_notify_allEPj", wrap_notify, (void **)&real_notify},
	{OF_FUTEX "19_M_futex_wait_until" WAIT_PARAMETERS, wrap_wait, (void **)&real_wait},
	{OF_FUTEX "26_M_futex_wait_until_steady" WAIT_PARAMETERS, wrap_steady_wait, (void **)&real_steady_wait},
};

const struct hook_set future_hooks = {HOOK_EXPORTS_LATE, libstdcxx_marks, hooks, COUNT(hooks)};
