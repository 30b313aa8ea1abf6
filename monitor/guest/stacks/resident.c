#include "monitor/guest/stacks/resident.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	INTERVAL_NANOSECONDS = 20 * 1000 * 1000,
	STILL_INTERVALS = 8,
	LEAST_CHANGE_BYTES = 256 << 10,
	LEAST_CHANGE_SHARE = 1024,
	LONG_TICKS = 500 * 1000, /* between two boundaries of calls. In a tight loop a flush takes as long. */
};

/* The calling thread's clocks that count whole ticks: in all, and outside the kernel. See the kernel's posix-timers.h.
 */
enum { CLOCK_OWN_TICKS = -4, CLOCK_OWN_USER_TICKS = -3 };

static struct {
	bool is_on, is_reading;
	int64_t due, told;
	int64_t faults, stale; /* at the latest reading, and when that is too old */
	uint64_t page, available, allowed;
} resident;

/* By system calls, which are no cancellation points and pass no hook. An empty text if the file cannot be read. */
static char *read_small_file(const char *path, char *text, size_t size)
{
	int fd = (int)syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
	long length = fd < 0 ? 0 : syscall(SYS_read, fd, text, size - 1);
	if (fd >= 0)
		syscall(SYS_close, fd);
	text[GREATER(length, 0)] = 0;
	return text;
}

static uint64_t take_number(const char **at)
{
	uint64_t number = 0;
	while (**at == ' ')
		++*at;
	while (**at >= '0' && **at <= '9')
		number = 10 * number + (uint64_t)(*(*at)++ - '0');
	return number;
}

/* The least limit of a control group and of those above it, or UINT64_MAX. `groups` is /proc/self/cgroup. */
static uint64_t group_limit(const char *groups, const char *mark, const char *root, const char *file)
{
	const char *group = strstr(groups, mark);
	uint64_t least = UINT64_MAX;
	if (!group)
		return least;
	group += strlen(mark);
	for (int length = (int)strcspn(group, "\n"); length >= 0; length--) {
		char path[512], text[32];
		if (length && group[length] != '/' && group[length] != '\n')
			continue;
		snprintf(path, sizeof path, "%s/%.*s/%s", root, length, group, file);
		uint64_t limit = take_number(&(const char *){read_small_file(path, text, sizeof text)});
		least = limit ? LESSER(least, limit) : least;
	}
	return least;
}

static void find_limits(void)
{
	char text[2048];
	const char *at = strstr(read_small_file("/proc/meminfo", text, sizeof text), "MemAvailable:");
	resident.available = at ? take_number(&(const char *){strchr(at, ':') + 1}) << 10 : 0;
	read_small_file("/proc/self/cgroup", text, sizeof text);
	uint64_t first = group_limit(text, ":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
	uint64_t second = group_limit(text, "0::/", "/sys/fs/cgroup", "memory.max");
	resident.allowed = LESSER(first, second) < TIME_MAX ? LESSER(first, second) : 0;
}

bool resident_start(void)
{
	memset(&resident, 0, sizeof resident);
	if (probe.mode & MODE_SUMMARY || recording_without("memory"))
		return false;
	resident.page = (uint64_t)sysconf(_SC_PAGESIZE);
	find_limits();
	return resident.is_on = true;
}

static void take_reading(struct stack_walker *walker, int64_t now)
{
	char text[128];
	const char *at = read_small_file("/proc/self/statm", text, sizeof text);
	take_number(&at);
	uint64_t size = take_number(&at) * resident.page, shared = take_number(&at) * resident.page;
	if (!size ||
	    llabs((int64_t)size - resident.told) < GREATER(LEAST_CHANGE_BYTES, resident.told / LEAST_CHANGE_SHARE))
		return;
	STREAM_PUT(&walker->stream, RECORD_MEMORY, (uint64_t)now, size, shared, resident.available, resident.allowed);
	resident.told = (int64_t)size;
}

/* A process grows only by faults, and counting those takes a tenth as long as a reading. It may shrink without. */
static bool may_have_changed(int64_t nanoseconds)
{
	struct rusage usage;
	int64_t faults = syscall(SYS_getrusage, RUSAGE_SELF, &usage) < 0 ? NONE : usage.ru_minflt + usage.ru_majflt;
	if (faults != NONE && faults == resident.faults && nanoseconds < resident.stale)
		return false;
	resident.faults = faults;
	resident.stale = nanoseconds + STILL_INTERVALS * INTERVAL_NANOSECONDS;
	return true;
}

void resident_read(struct stack_walker *walker, int64_t now)
{
	if (!resident.is_on || probe.mode & MODE_PAUSED)
		return;
	int64_t nanoseconds = clock_nanoseconds();
	if (nanoseconds < __atomic_load_n(&resident.due, __ATOMIC_RELAXED) ||
	    __atomic_exchange_n(&resident.is_reading, true, __ATOMIC_ACQUIRE))
		return;
	__atomic_store_n(&resident.due, nanoseconds + INTERVAL_NANOSECONDS, __ATOMIC_RELAXED);
	if (may_have_changed(nanoseconds))
		take_reading(walker, now);
	__atomic_store_n(&resident.is_reading, false, __ATOMIC_RELEASE);
}

static void after_long_interval(struct live_track *track, int64_t since)
{
	KEEP_ERRNO;
	(void)since;
	struct stack_walker *walker = this_walker;
	if (!walker || !walker_enter(walker))
		return;
	resident_read(walker, track->boundary);
	walker_leave(walker);
}

void resident_watch(struct live_track *track)
{
	if (!resident.is_on)
		return;
	track->after_long_interval = after_long_interval;
	track->long_interval = LONG_TICKS;
}

static int64_t read_clock(clockid_t clock)
{
	struct timespec time = {0};
	syscall(SYS_clock_gettime, clock, &time);
	return time.tv_sec * SECOND + time.tv_nsec;
}

/* The faults since the last sample are mostly not the running routine's, if the one that makes them is brief. But a
 * sample is taken at a tick, and a tick that comes during a fault is charged to the kernel. */
void resident_note_faults(struct stack_walker *walker)
{
	struct rusage usage;
	if (!resident.is_on || syscall(SYS_getrusage, RUSAGE_THREAD, &usage) < 0)
		return;
	struct fault_reading before = walker->faults, *now = &walker->faults;
	*now = (struct fault_reading){walker->tid, usage.ru_minflt,
				      read_clock(CLOCK_OWN_TICKS) - read_clock(CLOCK_OWN_USER_TICKS)};
	if (before.tid == now->tid && now->count > before.count &&
	    now->in_kernel - before.in_kernel > sample_period / 8)
		STREAM_PUT(&walker->stream, RECORD_FAULTS, (uint64_t)(now->count - before.count));
}
