/* Waits that go past POSIX threads, straight to the kernel: those of C++'s futures, atomics, latches and barriers, of
 * TBB and of Rust. Most of them yield a few times, and then sleep on a futex. libc's own waits do not come here. */
#include <linux/futex.h>
#include <sys/syscall.h>

#include "monitor/guest/threads/waits.h"

/* A system call takes at most six integers or pointers. */
typedef long system_entry(long number, long, long, long, long, long, long);

struct futex_call {
	uintptr_t site;
	long word, operation, value, limit, other_word, bits;
};

static system_entry *real_syscall;
static int (*real_sched_yield)(void);

static long run(const struct futex_call *call)
{
	return real_syscall(SYS_futex, call->word, call->operation, call->value, call->limit, call->other_word,
			    call->bits);
}

static long await(const struct futex_call *call)
{
	const void *word = (const void *)call->word;
	struct live_thread *thread =
		await_begin(call->limit ? NAME_futex_timedwait : NAME_futex_wait, call->site, word);
	long result = run(call);
	await_end(thread, word);
	return result;
}

/* A thread that has yielded this core may be waiting for it too. */
static long wake(const struct futex_call *call)
{
	if (!is_awaited((const void *)call->word) && !__atomic_load_n(&core_mark().mark->yielders, __ATOMIC_RELAXED))
		return run(call);
	struct core_turn turn = turn_begin();
	long result = run(call);
	release_end(NAME_futex_wake, call->site, (uintptr_t)call->word, turn);
	return result;
}

/* In a parallel region, a futex is taken for the runtime's, whose waits have their own lines. */
static __attribute__((noinline)) long futex(const struct futex_call *call)
{
	int command = (int)call->operation & FUTEX_CMD_MASK;
	if (this_thread && this_thread->depth)
		return run(call);
	if (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET)
		return await(call);
	if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET)
		return wake(call);
	return run(call);
}

static long wrap_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	if (number == SYS_futex)
		return futex(&(struct futex_call){CALLER(), a, b, c, d, e, f});
	return real_syscall(number, a, b, c, d, e, f);
}

static bool has_company(void)
{
	const struct live_thread *latest = __atomic_load_n(&all_threads, __ATOMIC_ACQUIRE);
	return latest && latest->next;
}

/* A thread that only computes marks no core, so a long yield counts too. One between tests waits for those. */
static int wrap_sched_yield(void)
{
	if (!has_company() || !this_thread || !thread_ready() || this_track->calls->fruitless)
		return real_sched_yield();
	struct core_turn turn = turn_begin();
	__atomic_fetch_add(&turn.mark->yielders, 1, __ATOMIC_RELAXED);
	int result = real_sched_yield();
	__atomic_fetch_sub(&turn.mark->yielders, 1, __ATOMIC_RELAXED);
	if (turn_is_lost(turn) || clock_ticks() - turn.start >= tiny_ticks)
		yield_note(CALLER(), turn.start);
	return result;
}

static const struct hook hooks[] = {{"syscall", wrap_syscall, (void **)&real_syscall},
				    {"sched_yield", wrap_sched_yield, (void **)&real_sched_yield}};

const struct hook_set futex_hooks = {HOOK_EXPORTS_LATE, libc_marks, hooks, COUNT(hooks)};
