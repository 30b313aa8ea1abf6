#include "monitor/part/clock.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "monitor/base/checksum.h"

enum { READING_TRIES = 5 };

bool clock_by_counter;

static int64_t time_by(clockid_t clock)
{
	struct timespec now = {0};
	clock_gettime(clock, &now);
	return now.tv_sec * SECOND + now.tv_nsec;
}

/* NTP does not steer the raw clock, so it keeps one ratio to the counter for the whole run. */
int64_t clock_nanoseconds(void)
{
	return time_by(CLOCK_MONOTONIC_RAW);
}

uint64_t unique_number(void)
{
	int64_t seed[3] = {getpid(), time_by(CLOCK_REALTIME)};
	(void)!getrandom(&seed[2], sizeof seed[2], GRND_NONBLOCK);
	return checksum(seed, sizeof seed);
}

bool read_start(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t length = read(fd, text, size - 1);
	close(fd);
	return length > 0;
}

static char kernel_source[32];

static void choose_ticks(void)
{
	read_start("/sys/devices/system/clocksource/clocksource0/current_clocksource", kernel_source,
		   sizeof kernel_source);
	clock_by_counter = strcmp(kernel_source, "tsc\n") == 0;
}

uint64_t clock_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, choose_ticks);
	struct {
		char boot[48], source[sizeof kernel_source];
		uint64_t namespace;
	} identity = {0};
	memcpy(identity.source, kernel_source, sizeof kernel_source);
	struct stat status;
	if (stat("/proc/self/ns/time", &status) == 0)
		identity.namespace = status.st_ino;
	if (!read_start("/proc/sys/kernel/random/boot_id", identity.boot, sizeof identity.boot))
		return unique_number();
	return checksum(&identity, sizeof identity);
}

struct clock_reading clock_read(void)
{
	struct clock_reading best = {0};
	int64_t narrowest = INT64_MAX;
	for (int i = 0; i < READING_TRIES; i++) {
		int64_t before = clock_ticks(), nanoseconds = clock_nanoseconds(), width = clock_ticks() - before;
		if (width < narrowest) {
			narrowest = width;
			best.ticks = clock_by_counter ? before + width / 2 : nanoseconds;
			best.nanoseconds = nanoseconds;
		}
	}
	best.wall = time_by(CLOCK_REALTIME);
	return best;
}
