#include "monitor/record/gather/folders.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/buffer.h"
#include "monitor/part/clock.h"

char *path_in(const char *folder, const char *name)
{
	struct buffer path = {0};
	buffer_print(&path, "%s/%s", folder, name);
	return must_alloc(path.data);
}

char *path_absolute(const char *path)
{
	if (*path == '/')
		return must_alloc(strdup(path));
	char *here = getcwd(NULL, 0), *whole = path_in(here ? here : ".", path);
	free(here);
	return whole;
}

static int make_local(struct folders *folders)
{
	const char *parent = getenv("TMPDIR");
	parent = parent && *parent ? parent : "/tmp";
	folders->local = path_absolute(word_format("%s/aimsfs-%016" PRIx64, parent, unique_number())->text);
	if (mkdir(folders->local, 0700) < 0)
		return fault("cannot make a folder in %s: %m; set TMPDIR to a local folder with room", parent);
	return 0;
}

bool folders_own_drop(const struct folders *folders)
{
	char target[PATH_MAX] = "";
	return readlink(word_format("%s/" LOCAL_LINK, folders->drop)->text, target, sizeof target - 1) > 0 &&
	       strcmp(target, folders->local) == 0;
}

/* An earlier run's parts may be all that is left of it. */
int folders_make_drop(struct folders *folders, const char *output)
{
	if (folders_own_drop(folders))
		return 0;
	for (unsigned n = 1; mkdir(folders->drop, 0700) < 0; n++) {
		if (errno != EEXIST)
			return fault("cannot write %s.parts: %m", output);
		free(folders->drop);
		folders->drop = path_absolute(word_format("%s.%u.parts", output, n)->text);
	}
	char *link = path_in(folders->drop, LOCAL_LINK);
	int result = symlink(folders->local, link);
	free(link);
	if (result < 0) {
		fault("cannot make a link in %s: %m", folders->drop);
		rmdir(folders->drop);
	}
	return result;
}

int folders_make(struct folders *folders, const char *output, bool gathers)
{
	folders->drop = path_absolute(word_format("%s.parts", output)->text);
	if (make_local(folders) < 0)
		return -1;
	if (!gathers || folders_make_drop(folders, output) == 0)
		return 0;
	rmdir(folders->local);
	return -1;
}

/* Adds up what `visit` returns for each entry. */
static int each_entry_at(int parent, const char *folder, int (*visit)(int folder, const char *name))
{
	int fd = openat(parent, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *listing = fd < 0 ? NULL : must_alloc(fdopendir(fd));
	int sum = 0;
	for (struct dirent *entry; listing && (entry = readdir(listing));)
		if (entry->d_name[0] != '.')
			sum += visit(dirfd(listing), entry->d_name);
	if (listing)
		closedir(listing);
	return sum;
}

static int each_entry(const char *folder, int (*visit)(int folder, const char *name))
{
	return each_entry_at(AT_FDCWD, folder, visit);
}

static int is_being_written(int folder, const char *name)
{
	int fd = strstr(name, ".notes") ? openat(folder, name, O_RDONLY | O_CLOEXEC) : -1;
	if (fd < 0)
		return 0;
	bool locked = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;
	close(fd);
	return locked;
}

int folders_writers(const struct folders *folders)
{
	return each_entry(folders->local, is_being_written);
}

/* Notes whose last line was cut short are left alone. */
void notes_add_life(int fd, uint64_t clock, enum life life)
{
	struct clock_reading now = clock_read();
	char last = 0;
	if (pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last == '\n')
		dprintf(fd, "life %" PRId64 " %" PRId64 " %" PRId64 " %" PRIu64 " %d\n", now.ticks, now.nanoseconds,
			now.wall, clock, life);
}

static int note_if_living(int folder, const char *name)
{
	int fd = is_being_written(folder, name) ? openat(folder, name, O_RDWR | O_APPEND | O_CLOEXEC) : -1;
	if (fd < 0)
		return 0;
	notes_add_life(fd, clock_start(), LIFE_GOES_ON);
	return close(fd);
}

void folder_note_living(const char *folder)
{
	each_entry(folder, note_if_living);
}

static int fails_to_copy(int folder, const char *name)
{
	if (strspn(name, "0123456789abcdef") < 16)
		return 0;
	int from = openat(folder, name, O_RDONLY | O_CLOEXEC);
	int to = openat(folder, word_format(DROP_LINK "/%s", name)->text, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	ssize_t moved = from < 0 || to < 0 ? -1 : 1;
	while (moved > 0)
		moved = sendfile(to, from, NULL, INT32_MAX / 2);
	if (from >= 0)
		close(from);
	return (to >= 0 && close(to) < 0) || moved < 0;
}

int folders_hand_over(const struct folders *folders)
{
	if (each_entry(folders->local, fails_to_copy))
		return fault("this rank's part could not travel; it is in %s, for `aimsfs pack`", folders->local);
	return 0;
}

static int remove_entry(int folder, const char *name)
{
	if (unlinkat(folder, name, 0) == 0 || errno != EISDIR)
		return 0;
	each_entry_at(folder, name, remove_entry);
	return unlinkat(folder, name, AT_REMOVEDIR);
}

void folder_remove(const char *folder)
{
	each_entry(folder, remove_entry);
	rmdir(folder);
}
