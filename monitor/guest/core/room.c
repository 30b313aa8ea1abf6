#include "monitor/guest/core/room.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/probe.h"

enum {
	SHARE_OF_DISK = 10,
	SURVEYS_A_SHARE = 64,
	REST_AFTER_SURVEY = 100, /* times as long as it took */
	FREE_MIN = 1 << 20,	 /* for each process, to be left on the disk */
	BUSY_RANKS = 4,		 /* a rank may have this many even shares of --max-size; the gatherer makes it fit */
};

static struct room {
	int64_t max_size, most; /* 0 without --max-size */
	_Atomic int64_t own, share, written, next_survey;
	_Atomic bool is_out, is_surveying;
} room;

struct folder_use {
	int64_t bytes, processes;
};

void room_start(void)
{
	const char *max_size = SETTING("MAX_SIZE");
	room = (struct room){.max_size = max_size ? strtoll(max_size, NULL, 10) : 0};
	room.most = room.max_size ?: INT64_MAX;
}

void room_divide(int processes)
{
	if (room.max_size && processes > BUSY_RANKS)
		room.most = room.max_size / processes * BUSY_RANKS;
}

static bool is_alive(int folder, const char *notes)
{
	int fd = openat(folder, notes, O_RDONLY | O_CLOEXEC);
	bool locked = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0;
	if (fd >= 0)
		close(fd);
	return locked;
}

static bool count_file(int folder, const char *name, void *context)
{
	struct folder_use *use = context;
	struct stat status;
	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
		use->bytes += GREATER(status.st_size, status.st_blocks * 512);
	use->processes += ends_with(name, ".notes") && is_alive(folder, name);
	return true;
}

/* With a `record` for each rank, each has a folder of its own. */
static int64_t folders_on_host(void)
{
	static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS", "PALS_LOCAL_SIZE",
						"SLURM_STEP_TASKS_PER_NODE"};
	for (size_t i = 0; SETTING("PER_RANK") && i < COUNT(variables); i++)
		if (getenv(variables[i]))
			return GREATER(strtol(getenv(variables[i]), NULL, 10), 1);
	return 1;
}

/* An even share is sure. A busy process may also have what the others leave of three quarters. Since all of them do
 * the same before the next survey, none takes more than its part of what is free. */
static void survey(void)
{
	struct folder_use use = {0};
	struct statfs disk;
	files_list(count_file, &use);
	int64_t processes = GREATER(use.processes, 1), sharers = GREATER(folders_on_host() / processes, 1);
	int64_t unused = TIME_MAX;
	if (statfs(files_folder(), &disk) == 0 && disk.f_blocks)
		unused = (int64_t)LESSER(disk.f_bavail, TIME_MAX / (uint64_t)disk.f_bsize) * disk.f_bsize / sharers;
	int64_t limit = room.max_size ? LESSER(room.max_size / sharers, use.bytes + unused - processes * FREE_MIN)
				      : (use.bytes + unused) / SHARE_OF_DISK;
	int64_t own = room.own, wanted = GREATER(limit / processes, own + (limit / 4 * 3 - use.bytes) / processes);
	room.share = LESSER(LESSER(wanted, own + (limit - use.bytes) / processes), room.most);
	room.is_out = room.is_out && unused < processes * FREE_MIN;
}

static void survey_if_due(void)
{
	int64_t start = clock_nanoseconds();
	if (start < room.next_survey || atomic_exchange(&room.is_surveying, true))
		return;
	survey();
	int64_t end = clock_nanoseconds();
	room.written = 0;
	room.next_survey = end + LESSER((end - start) * REST_AFTER_SURVEY, SECOND * 10);
	room.is_surveying = false;
}

void room_take(int64_t bytes)
{
	room.own += bytes;
	room.written += GREATER(bytes, 0);
	if (room.is_out || room.written > room.share / SURVEYS_A_SHARE)
		survey_if_due();
}

int64_t room_share(void)
{
	return room.next_survey ? room.share : room.most;
}

/* The large ones begin a little earlier, which mostly spares the small ones. */
bool room_is_short(int64_t bytes)
{
	int64_t share = room_share(), own = room.own;
	if (room.is_out)
		return bytes > 0;
	return bytes > ROOM_MIN && (own > share || (own > share - share / 16 && bytes > own / 8));
}

void room_ran_out(void)
{
	room.is_out = true;
}

bool room_is_out(void)
{
	return room.is_out;
}
