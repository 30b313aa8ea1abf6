#include "monitor/guest/core/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monitor/guest/core/room.h"
#include "monitor/guest/core/track.h"
#include "monitor/part/environment.h"
#include "monitor/part/segment.h"
#include "monitor/trace/format/chunk.h"

enum { NOTES_RESERVE = 64 << 10, SPARE_BYTES = 128 << 10 };

int64_t known_bytes[2];

static char folder[PATH_MAX];
static bool writing, exist;
static int stream_count;
static _Atomic int copiers;
static bool follows; /* its `record` is that of one rank, and that of rank 0 will gather */
static pthread_rwlock_t moving = PTHREAD_RWLOCK_INITIALIZER;

static struct file_name file_of_part(uint64_t part, int thread, const char *suffix)
{
	struct file_name name;
	if (thread == WHOLE_PROCESS)
		snprintf(name.text, sizeof name.text, "%016" PRIx64 ".%s", part, suffix);
	else
		snprintf(name.text, sizeof name.text, "%016" PRIx64 ".%d.%s", part, thread, suffix);
	return name;
}

struct file_name file_named(int thread, const char *suffix)
{
	return file_of_part(probe.part, thread, suffix);
}

static const char *join(char path[PATH_MAX], const char *parent, const char *name)
{
	return snprintf(path, PATH_MAX, "%s/%s", parent, name) < PATH_MAX ? path : "";
}

int file_open(const char *parent, const char *name, int flags)
{
	char path[PATH_MAX];
	return open(join(path, parent, name), flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

bool files_size_allowed(int64_t size)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) < 0 || size < 0 || (rlim_t)size <= limit.rlim_cur)
		return true;
	errno = EFBIG;
	return false;
}

void files_give_up(void)
{
	if (__atomic_exchange_n(&writing, false, __ATOMIC_RELAXED))
		probe_say("cannot write in %s: %m; recording stops here, and the program goes on", folder);
}

/* On another host the folder is not there yet, and somebody else could have put one in its place. */
static bool claim_folder(void)
{
	struct stat status;
	if ((mkdir(folder, 0700) < 0 && errno != EEXIST) || lstat(folder, &status) < 0)
		return false;
	errno = EACCES;
	return S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

/* A mapping keeps the lock when the descriptor is closed, and ends with the process, however that ends. */
static bool show_life(void)
{
	int fd = file_open(folder, file_named(WHOLE_PROCESS, "notes").text, O_RDWR | O_CREAT | O_EXCL);
	if (fd < 0)
		return false;
	flock(fd, LOCK_EX);
	void *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED)
		madvise(page, 1, MADV_DONTFORK);
	close(fd);
	return true;
}

/* Blocks past a file's end, so that notes and totals can still be written once the disk is full. */
static void reserve(const char *suffix, off_t bytes)
{
	int fd = file_open(folder, file_named(WHOLE_PROCESS, suffix).text, O_WRONLY | O_CREAT);
	if (fd < 0)
		return;
	if (files_size_allowed(bytes))
		(void)!fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, bytes);
	close(fd);
}

/* A `record` that a launcher started may be a task of a farm, and start a launcher of its own. It could not know, so it
 * has made no drop. */
static void find_role(const char *local)
{
	char path[PATH_MAX];
	const char *launch = SETTING("PER_RANK"), *drop = SETTING("DROP");
	follows = launch && strtoull(launch, NULL, 10) == launch_identity();
	if (launch && !follows && drop && mkdir(drop, 0700) == 0)
		(void)!symlink(local, join(path, drop, LOCAL_LINK));
}

void files_start(const char *wanted)
{
	find_role(wanted);
	snprintf(folder, sizeof folder, "%s", wanted);
	bool claimed = claim_folder();
	if (!claimed && errno == ENOENT) {
		snprintf(folder, sizeof folder, "/tmp/%s", basename(wanted));
		claimed = claim_folder();
	}
	writing = true;
	exist = claimed && show_life();
	if (!exist) {
		files_give_up();
		return;
	}
	reserve("notes", NOTES_RESERVE);
	reserve("spare", SPARE_BYTES);
}

void files_forget(void)
{
	writing = exist = false;
	stream_count = 0;
	copiers = 0;
	moving = (pthread_rwlock_t)PTHREAD_RWLOCK_INITIALIZER;
}

const char *files_folder(void)
{
	return folder;
}

bool files_exist(void)
{
	return exist;
}

static bool is_home(const char *parent)
{
	char path[PATH_MAX];
	return access(join(path, parent, RUN_NOTES), F_OK) == 0;
}

bool part_is_in(const char *parent, uint64_t part)
{
	char path[PATH_MAX];
	return access(join(path, parent, file_of_part(part, WHOLE_PROCESS, "notes").text), R_OK) == 0;
}

bool files_at_home(void)
{
	return !follows && is_home(folder);
}

int files_new_stream(void)
{
	return __atomic_fetch_add(&stream_count, 1, __ATOMIC_RELAXED);
}

int files_streams_made(void)
{
	return __atomic_load_n(&stream_count, __ATOMIC_RELAXED);
}

const struct file_kind file_kinds[FILE_KINDS] = {
	{"live", FOR_TRACK},	 {SEGMENT_ENDING, FOR_SEGMENT}, {"recent", FOR_STREAM}, {"stream", FOR_STREAM},
	{"amends", FOR_PROCESS}, {"spare", FOR_PROCESS},	{"notes", FOR_PROCESS},
};

bool files_list(bool (*visit)(int folder, const char *name, void *), void *context)
{
	_Alignas(struct dirent64) char room[2048];
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	bool going = true;
	for (long got; going && fd >= 0 && (got = syscall(SYS_getdents64, fd, room, sizeof room)) > 0;)
		for (const char *at = room; going && at < room + got;) {
			const struct dirent64 *entry = (const void *)at;
			going = visit(fd, entry->d_name, context);
			at += entry->d_reclen;
		}
	if (fd >= 0)
		close(fd);
	return going;
}

struct segment_visit {
	struct file_name part;
	bool (*visit)(const char *name, void *);
	void *context;
};

static bool visit_if_segment(int unused, const char *name, void *context)
{
	(void)unused;
	const struct segment_visit *each = context;
	return !starts_with(name, each->part.text) || !ends_with(name, "." SEGMENT_ENDING) ||
	       each->visit(name, each->context);
}

static bool each_of_kind(const struct file_kind *kind, bool (*visit)(const char *name, void *), void *context)
{
	if (kind->owner == FOR_SEGMENT)
		return files_list(visit_if_segment,
				  &(struct segment_visit){file_named(WHOLE_PROCESS, ""), visit, context});
	int counts[] = {[FOR_PROCESS] = 1, [FOR_TRACK] = tracks_made(), [FOR_STREAM] = files_streams_made()};
	for (int i = 0; i < counts[kind->owner]; i++)
		if (!visit(file_named(kind->owner == FOR_PROCESS ? WHOLE_PROCESS : i, kind->suffix).text, context))
			return false;
	return true;
}

bool files_each(bool (*visit)(const char *name, void *), void *context)
{
	bool going = true;
	copiers++;
	for (const struct file_kind *kind = file_kinds; going && kind < file_kinds + FILE_KINDS; kind++)
		going = each_of_kind(kind, visit, context);
	copiers--;
	return going;
}

bool files_are_being_copied(void)
{
	return copiers;
}

bool file_remove_in(const char *name, void *parent)
{
	char path[PATH_MAX];
	unlink(join(path, parent, name));
	return true;
}

static bool link_file(const char *name, void *target)
{
	char from[PATH_MAX], to[PATH_MAX];
	return link(join(from, folder, name), join(to, target, name)) == 0 || errno == ENOENT;
}

/* A signal handler that writes must not find the lock half taken by its own thread. */
static sigset_t lock_for_moving(void)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_rwlock_wrlock(&moving);
	return before;
}

static void unlock_after_moving(const sigset_t *mask)
{
	pthread_rwlock_unlock(&moving);
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void files_discard(void)
{
	sigset_t mask = lock_for_moving();
	writing = exist = false;
	files_each(file_remove_in, folder);
	rmdir(folder);
	unlock_after_moving(&mask);
}

bool files_move(const char *target)
{
	sigset_t mask = lock_for_moving();
	bool there = strcmp(target, folder) == 0;
	bool moved = is_home(target) && (there || files_each(link_file, (void *)target));
	follows &= !moved;
	if (moved && !there) {
		files_each(file_remove_in, folder);
		snprintf(folder, sizeof folder, "%s", target);
	}
	unlock_after_moving(&mask);
	return moved;
}

static int open_own(struct file_name name, int flags)
{
	bool locked = pthread_rwlock_rdlock(&moving) == 0;
	int fd = writing ? file_open(folder, name.text, flags) : -1;
	if (locked)
		pthread_rwlock_unlock(&moving);
	return fd;
}

bool file_append_and_close(int fd, const void *bytes, size_t length)
{
	if (fd < 0)
		return false;
	bool written = files_size_allowed(lseek(fd, 0, SEEK_END) + (int64_t)length) && write_fully(fd, bytes, length);
	KEEP_ERRNO;
	count_known_bytes(true, (int64_t)length);
	close(fd);
	return written;
}

static bool is_for_want_of_room(void)
{
	return errno == ENOSPC || errno == EDQUOT;
}

static enum written append_whole(struct file_name name, const void *bytes, size_t length)
{
	int fd = open_own(name, O_WRONLY | O_CREAT | O_APPEND);
	off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
	if (file_append_and_close(fd, bytes, length))
		return WRITTEN;
	if (!writing || !is_for_want_of_room())
		return NOT_WRITTEN;
	KEEP_ERRNO;
	if (size)
		file_shorten(name, (size_t)size);
	else
		file_remove(name);
	room_ran_out();
	return NO_ROOM;
}

/* The thread must not be cancelled here: it may hold a lock of ours, and its own call may be no point of cancellation.
 */
static enum written append(struct file_name name, const void *bytes, size_t length, bool is_needed)
{
	KEEP_ERRNO;
	int state;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	enum written written = append_whole(name, bytes, length);
	if (written == NO_ROOM && is_needed) {
		files_free_spare();
		written = append_whole(name, bytes, length);
	}
	if (written == NOT_WRITTEN || (written == NO_ROOM && is_needed))
		files_give_up();
	pthread_setcancelstate(state, NULL);
	return written;
}

bool file_append(struct file_name name, const void *bytes, size_t length)
{
	return append(name, bytes, length, true) == WRITTEN;
}

enum written file_append_if_room(struct file_name name, const void *bytes, size_t length)
{
	return append(name, bytes, length, false);
}

/* On a full disk there is no room for a copy, but what is shorter fits where the old bytes were. */
bool file_replace(struct file_name name, const void *bytes, size_t length)
{
	char from[PATH_MAX], to[PATH_MAX];
	struct file_name copy;
	snprintf(copy.text, sizeof copy.text, THINNED_START "%.64s", name.text);
	enum written written = append_whole(copy, bytes, length);
	if (written == NO_ROOM)
		files_free_spare();
	if (written != NO_ROOM)
		return written == WRITTEN && rename(join(from, folder, copy.text), join(to, folder, name.text)) == 0;
	int fd = open_own(name, O_WRONLY | O_CREAT);
	bool replaced = fd >= 0 && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)GREATER(length, 1)) == 0 &&
			write_fully(fd, bytes, length) && ftruncate(fd, (off_t)length) == 0;
	if (fd >= 0)
		close(fd);
	return replaced;
}

int file_read_own(struct file_name name)
{
	return open_own(name, O_RDONLY);
}

void file_remove(struct file_name name)
{
	file_remove_in(name.text, folder);
}

void files_free_spare(void)
{
	file_remove(file_named(WHOLE_PROCESS, "spare"));
}

void *file_map(struct file_name name, size_t size)
{
	void *memory = MAP_FAILED;
	int fd = open_own(name, O_RDWR | O_CREAT | O_EXCL);
	if (fd >= 0 && files_size_allowed((int64_t)size) && !(errno = posix_fallocate(fd, 0, (off_t)size)))
		memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		files_give_up();
	if (fd >= 0)
		close(fd);
	return memory == MAP_FAILED ? NULL : memory;
}

void file_shorten(struct file_name name, size_t size)
{
	int fd = open_own(name, O_WRONLY);
	if (fd < 0)
		return;
	(void)!ftruncate(fd, (off_t)size);
	close(fd);
}

void file_write_back(struct file_name name)
{
	int fd = open_own(name, O_WRONLY);
	if (fd >= 0 && close(fd) < 0)
		files_give_up();
}
