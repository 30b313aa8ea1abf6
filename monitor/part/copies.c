#include "monitor/part/copies.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "monitor/base/checksum.h"
#include "monitor/base/io.h"
#include "monitor/part/clock.h"
#include "monitor/part/mirror.h"
#include "monitor/part/presence.h"

#define ANSWER_DRAFT "answer.draft"

static const int64_t IDLE_PAUSE = 2 * SECOND, WATCHED_PAUSE = SECOND / 5, WATCHED_FOR = 15 * SECOND;

static int open_request(const struct copier *copier, int flags)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/" COPIES_FOLDER "/%s", copier->drop,
		 copier->is_home ? COPIES_HOME_REQUEST : COPIES_REQUEST);
	return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* Hosts may share a name, and their folders a path. */
static int open_copy(const struct copier *copier, const char *folder, bool makes)
{
	struct {
		struct utsname host;
		uint64_t device, inode;
	} identity;
	struct stat status;
	char path[PATH_MAX];
	memset(&identity, 0, sizeof identity);
	if (uname(&identity.host) < 0 || stat(folder, &status) < 0)
		return -1;
	identity.device = status.st_dev;
	identity.inode = status.st_ino;
	snprintf(path, sizeof path, "%s/" COPIES_FOLDER "/%016" PRIx64, copier->drop,
		 checksum(&identity, sizeof identity));
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 && makes && mkdir(path, 0700) == 0 ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : fd;
}

static int begin_answer(const struct copier *copier, int copy)
{
	struct copies_answer answer = {copier->answered, .is_home = copier->is_home, copier->clock, clock_read()};
	gethostname(answer.host, sizeof answer.host - 1);
	int fd = openat(copy, ANSWER_DRAFT, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd < 0 || write_fully(fd, &answer, sizeof answer))
		return fd;
	close(fd);
	return -1;
}

static bool end_answer(int copy, int fd, bool is_whole)
{
	return fd >= 0 && close(fd) == 0 && is_whole && renameat(copy, ANSWER_DRAFT, copy, COPIES_ANSWER) == 0;
}

static void amend_answer(int copy, size_t offset, uint64_t value)
{
	int fd = openat(copy, COPIES_ANSWER, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
	if (fd < 0)
		return;
	(void)!pwrite(fd, &value, sizeof value, (off_t)offset);
	close(fd);
}

/* An answer that an earlier copier has given stays, since the copy is still good for its time. */
bool copier_enrol(struct copier *copier, const char *folder)
{
	char path[PATH_MAX];
	snprintf(path, sizeof path, "%s/" COPIES_FOLDER, copier->drop);
	if (access(path, F_OK) < 0)
		mkdir(path, 0700);
	int request = open_request(copier, O_RDONLY | O_CREAT), copy = open_copy(copier, folder, true);
	bool enrolled = request >= 0 && copy >= 0;
	if (enrolled && faccessat(copy, COPIES_ANSWER, F_OK, 0) == 0)
		amend_answer(copy, offsetof(struct copies_answer, has_left), false);
	else if (enrolled)
		enrolled = end_answer(copy, begin_answer(copier, copy), true);
	if (request >= 0)
		close(request);
	if (copy >= 0)
		close(copy);
	return enrolled;
}

/* A network file system shows another host's write only to a new open. */
bool copier_is_asked(struct copier *copier)
{
	uint64_t request;
	int fd = open_request(copier, O_RDONLY);
	bool is_new = fd >= 0 && read_fully(fd, &request, sizeof request, 0) && request != copier->answered;
	if (fd >= 0)
		close(fd);
	if (is_new) {
		copier->answered = request;
		copier->asked = clock_nanoseconds();
	}
	return is_new;
}

static bool list_parts(DIR *listing, int answer)
{
	for (struct dirent *entry; (entry = readdir(listing));) {
		struct copied_part part = {part_of_notes(entry->d_name), PRESENCE_UNKNOWN};
		part.presence = part.key ? presence_of(dirfd(listing), entry->d_name) : part.presence;
		if (part.presence != PRESENCE_UNKNOWN && !write_fully(answer, &part, sizeof part))
			return false;
	}
	return true;
}

static bool goes_on(const struct mirroring *mirroring)
{
	struct copier *copier = mirroring->context;
	int64_t now = clock_nanoseconds();
	if (now - copier->asked > SECOND) {
		amend_answer(mirroring->copy, offsetof(struct copies_answer, progress), (uint64_t)now);
		copier->asked = now;
	}
	return !copier->stops;
}

/* Who lives is found first: the files of a process that had ended by then are whole. */
void copier_answer(struct copier *copier, const char *folder)
{
	int copy = open_copy(copier, folder, true);
	if (copy < 0)
		return;
	int answer = begin_answer(copier, copy);
	struct mirroring mirroring = {opendir(folder),	 copy,	  copier->signatures,
				      COPIER_SIGNATURES, goes_on, .context = copier};
	end_answer(copy, answer,
		   answer >= 0 && mirroring.parts && list_parts(mirroring.parts, answer) && mirror_parts(&mirroring));
	if (mirroring.parts)
		closedir(mirroring.parts);
	close(copy);
}

int64_t copier_pause(const struct copier *copier)
{
	return copier->asked && clock_nanoseconds() - copier->asked < WATCHED_FOR ? WATCHED_PAUSE : IDLE_PAUSE;
}

void copier_leave(struct copier *copier, const char *folder)
{
	int copy = open_copy(copier, folder, false);
	if (copy < 0)
		return;
	amend_answer(copy, offsetof(struct copies_answer, has_left), true);
	close(copy);
}
