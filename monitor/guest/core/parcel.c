#include "monitor/guest/core/parcel.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "monitor/guest/core/copier.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/probe.h"
#include "monitor/part/crash.h"
#include "monitor/part/stream.h"
#include "monitor/trace/format/chunk.h"

struct parcel_packing {
	struct parcel *parcel;
	bool (*take)(const struct parcel *, void *);
	void *context;
};

static const int deadly[] = {SIGHUP, SIGINT, SIGQUIT, SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGTERM, SIGXCPU};
static struct sigaction before[NSIG];
static char drop_folder[PATH_MAX];

static int64_t bytes_in_use(int fd, const char *name)
{
	uint64_t count;
	if (strstr(name, ".live") && read_fully(fd, &count, sizeof count, offsetof(struct live, count)))
		return (int64_t)(offsetof(struct live, lines) + count * sizeof(struct line));
	if (strstr(name, ".recent") && read_fully(fd, &count, sizeof count, offsetof(struct recent, length)))
		return (int64_t)(offsetof(struct recent, bytes) + count);
	return lseek(fd, 0, SEEK_END);
}

bool parcels_of_file(const char *folder, const char *name, struct parcel *parcel,
		     bool (*take)(const struct parcel *, void *), void *context)
{
	int fd = file_open(folder, name, O_RDONLY);
	if (fd < 0)
		return errno == ENOENT;
	snprintf(parcel->name, sizeof parcel->name, "%s", name);
	int64_t size = bytes_in_use(fd, name);
	bool going = true;
	for (parcel->offset = 0; going && parcel->offset < size; parcel->offset += parcel->length) {
		parcel->length = LESSER(size - parcel->offset, PARCEL_BYTES);
		going = read_fully(fd, parcel->bytes, (size_t)parcel->length, (uint64_t)parcel->offset) &&
			take(parcel, context);
	}
	close(fd);
	return going;
}

static bool pack_file(const char *name, void *context)
{
	const struct parcel_packing *packing = context;
	return parcels_of_file(files_folder(), name, packing->parcel, packing->take, packing->context);
}

bool parcels_each(struct parcel *room, bool (*take)(const struct parcel *, void *), void *context)
{
	return files_each(pack_file, &(struct parcel_packing){room, take, context});
}

/* A second copy overwrites the first in place, so that one which is cut short loses nothing. */
bool parcel_store(const struct parcel *parcel, void *folder)
{
	if (!memchr(parcel->name, 0, sizeof parcel->name) || strchr(parcel->name, '/') ||
	    !files_size_allowed(parcel->offset + parcel->length))
		return false;
	int fd = file_open(folder, parcel->name, O_WRONLY | O_CREAT);
	if (fd < 0)
		return false;
	bool written =
		lseek(fd, parcel->offset, SEEK_SET) >= 0 && write_fully(fd, parcel->bytes, (size_t)parcel->length);
	return close(fd) == 0 && written;
}

bool part_store(struct parcel *room, const char *folder)
{
	return parcels_each(room, parcel_store, (void *)folder);
}

void part_unstore(const char *folder)
{
	files_each(file_remove_in, (void *)folder);
}

void part_rescue(void)
{
	static struct parcel room;
	static bool busy;
	if (!*drop_folder || !files_exist() || __atomic_exchange_n(&busy, true, __ATOMIC_ACQUIRE))
		return;
	part_store(&room, drop_folder);
	__atomic_store_n(&busy, false, __ATOMIC_RELEASE);
}

static void on_signal(int number, siginfo_t *info, void *context)
{
	KEEP_ERRNO;
	note_clock();
	const struct sigaction *earlier = &before[number];
	if (earlier->sa_handler == SIG_DFL || signal_is_crash(number))
		note("signal %d %" PRId64, number, clock_ticks());
	part_rescue();
	if (earlier->sa_handler == SIG_DFL) {
		sigaction(number, earlier, NULL);
		raise(number);
	} else if (earlier->sa_flags & SA_SIGINFO) {
		earlier->sa_sigaction(number, info, context);
	} else {
		earlier->sa_handler(number);
	}
}

void part_insure(const char *drop)
{
	if (*drop_folder || !drop || access(drop, W_OK) < 0)
		return;
	snprintf(drop_folder, sizeof drop_folder, "%s", drop);
	char link[PATH_MAX];
	snprintf(link, sizeof link, "%s/" DROP_LINK, files_folder());
	if (SETTING("PER_RANK"))
		(void)!symlink(drop, link);
	copier_start(drop);
	for (const int *number = deadly; number < deadly + COUNT(deadly); number++) {
		if (sigaction(*number, NULL, &before[*number]) < 0 || before[*number].sa_handler == SIG_IGN)
			continue;
		struct sigaction action = before[*number];
		action.sa_sigaction = on_signal;
		action.sa_flags |= SA_SIGINFO;
		sigaddset(&action.sa_mask, SIGTERM);
		sigaction(*number, &action, NULL);
	}
}
