#include "monitor/guest/posix/names.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/guest/core/files.h"
#include "monitor/guest/core/notes.h"
#include "monitor/guest/core/safety.h"
#include "monitor/guest/core/track.h"

enum { NAMES_KEPT = 1 << 14, FOLDER_BYTES_KEPT = 248 };

uint32_t *descriptor_files;

static unsigned descriptors_used;
static uint64_t folder_changes = 1;
static pid_t recorded;

/* Half of a name's hash, and its label. One that has been pushed out gets another label, so memory does not grow. */
static uint64_t recent_names[NAMES_KEPT];

void names_start(void)
{
	size_t size = (DESCRIPTORS + 1) * sizeof *descriptor_files;
	if (descriptor_files) {
		descriptors_forget(0, DESCRIPTORS);
		memset(recent_names, 0, sizeof recent_names);
	} else {
		void *table =
			mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
		if (table == MAP_FAILED)
			return;
		madvise(table, size, MADV_WIPEONFORK);
		descriptor_files = table;
	}
	descriptor_files[DESCRIPTORS] = NO_FILE;
	recorded = getpid();
}

bool in_recorded_process(void)
{
	return getpid() == recorded;
}

static bool lies_in(const char *path, const char *folder)
{
	return starts_with(path, folder) && (path[strlen(folder)] == '/' || !path[strlen(folder)]);
}

static bool is_left_out(const char *path)
{
	return *path != '/' || lies_in(path, "/proc") || lies_in(path, "/sys") ||
	       (lies_in(path, "/dev") && !lies_in(path, "/dev/shm")) || lies_in(path, files_folder());
}

static uint32_t label_of_name(const char *name, uintptr_t site)
{
	if (is_left_out(name))
		return NO_FILE;
	uint64_t hash = hash_text(0, name), *place = &recent_names[hash % NAMES_KEPT];
	uint64_t kept = __atomic_load_n(place, __ATOMIC_RELAXED);
	if (kept && kept >> 32 == hash >> 32)
		return (uint32_t)kept;
	int64_t start = clock_ticks();
	uint32_t label = stack_is_safe(site) ? labels_of(&name, 1) : NO_FILE;
	if (label == NO_FILE)
		return label;
	__atomic_store_n(place, hash >> 32 << 32 | label, __ATOMIC_RELAXED);
	track_paused(this_track, start);
	return label;
}

/* Leaves it empty if it is not known. */
static void read_name(int fd, char name[PATH_MAX])
{
	static const char deleted[] = " (deleted)";
	char link[32];
	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	ssize_t length = readlink(link, name, PATH_MAX - 1), cut = length - (ssize_t)strlen(deleted);
	name[GREATER(length, 0)] = 0;
	if (cut > 0 && strcmp(name + cut, deleted) == 0)
		name[cut] = 0;
}

/* Adds the path's parts. The working directory has no links in it, so only a leading `..` can be taken back. */
static bool append(char name[PATH_MAX], const char *path)
{
	size_t end = strcmp(name, "/") == 0 ? 0 : strlen(name);
	bool leading = true;
	for (size_t length; *(path += strspn(path, "/")); path += length) {
		length = strcspn(path, "/");
		if (length == 1 && *path == '.')
			continue;
		leading &= length == 2 && starts_with(path, "..");
		while (leading && end && name[--end] != '/')
			continue;
		if (leading)
			continue;
		if (end + length + 2 > PATH_MAX)
			return false;
		name[end++] = '/';
		memcpy(name + end, path, length);
		end += length;
	}
	memcpy(name + end, end ? "" : "/", end ? 1 : 2);
	return true;
}

void folder_forget(void)
{
	__atomic_add_fetch(&folder_changes, 1, __ATOMIC_RELEASE);
}

/* Asking the kernel takes as long as a stat does, so each thread keeps the answer if it is short. */
static bool working_folder(char name[PATH_MAX])
{
	static PER_THREAD struct {
		uint64_t changes;
		char name[FOLDER_BYTES_KEPT];
	} kept;
	uint64_t changes = __atomic_load_n(&folder_changes, __ATOMIC_ACQUIRE);
	if (kept.changes == changes)
		return memcpy(name, kept.name, sizeof kept.name);
	if (!getcwd(name, PATH_MAX))
		return false;
	if (strlen(name) < sizeof kept.name && in_recorded_process()) {
		memcpy(kept.name, name, strlen(name) + 1);
		kept.changes = changes;
	}
	return true;
}

uint32_t file_of_path(int folder, const char *path, uintptr_t site)
{
	if (!*path)
		return file_of_descriptor(folder, site);
	char name[PATH_MAX];
	strcpy(name, "/");
	if (*path != '/' && folder != AT_FDCWD)
		read_name(folder, name);
	else if (*path != '/' && !working_folder(name))
		return NO_FILE;
	return *name == '/' && append(name, path) ? label_of_name(name, site) : NO_FILE;
}

static bool is_ordinary(int fd, bool *is_open)
{
	struct stat status;
	*is_open = fstat(fd, &status) == 0;
	return *is_open && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static uint32_t remember(int fd, uint32_t file)
{
	for (unsigned used = descriptors_used; used <= (unsigned)fd;)
		if (__atomic_compare_exchange_n(&descriptors_used, &used, (unsigned)fd + 1, false, __ATOMIC_RELAXED,
						__ATOMIC_RELAXED))
			break;
	__atomic_store_n(&descriptor_files[fd], file, __ATOMIC_RELAXED);
	return file;
}

static __attribute__((noinline)) uint32_t learn(int fd, uintptr_t site)
{
	KEEP_ERRNO;
	char name[PATH_MAX];
	bool is_open;
	if (!in_recorded_process())
		return NO_FILE;
	if (!is_ordinary(fd, &is_open))
		return is_open ? remember(fd, NO_FILE) : NO_FILE;
	read_name(fd, name);
	return remember(fd, label_of_name(name, site));
}

uint32_t file_of_descriptor(int fd, uintptr_t site)
{
	return file_known(fd) ?: learn(fd, site);
}

bool is_of_file(int fd)
{
	KEEP_ERRNO;
	bool is_open;
	if (file_known(fd))
		return file_known(fd) != NO_FILE;
	if (!in_recorded_process())
		return false;
	if (is_ordinary(fd, &is_open))
		return true;
	if (is_open)
		remember(fd, NO_FILE);
	return false;
}

/* A path such as /dev/stdout may lead to an ordinary file. */
uint32_t file_just_opened(int fd, int folder, const char *path, uintptr_t site)
{
	bool is_open;
	if (file_known(fd) == NO_FILE || !is_ordinary(fd, &is_open))
		return NO_FILE;
	uint32_t file = file_of_path(folder, path, site);
	return file == NO_FILE ? learn(fd, site) : remember(fd, file);
}

void descriptors_forget(unsigned first, unsigned last)
{
	unsigned used = __atomic_load_n(&descriptors_used, __ATOMIC_RELAXED);
	for (unsigned fd = first; fd <= last && fd < used; fd++)
		__atomic_store_n(&descriptor_files[fd], FILE_UNKNOWN, __ATOMIC_RELAXED);
}
