#include "monitor/base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monitor/base/fault.h"
#include "monitor/base/privacy.h"
#include "monitor/base/word.h"

static const char *draft_path(const struct output *output)
{
	return word_format("%s/draft", output->folder.path)->text;
}

/* NFS and Lustre refuse O_TMPFILE. */
static int open_draft(struct output *output, const char *path)
{
	const char *folder = word_format("%.*s.", (int)(basename(path) - path), path)->text;
	int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
	if (fd >= 0 || temporary_folder(&output->folder, word_format("%s.new-", path)->text) < 0)
		return fd;
	return open(draft_path(output), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

int output_open(struct output *output, const char *path)
{
	struct stat status;
	if (!*path)
		return fault("cannot write a file with an empty name");
	bool exists = stat(path, &status) == 0;
	if (!exists && errno != ENOENT)
		return fault("cannot write %s: %m", path);
	if (exists && !S_ISREG(status.st_mode))
		return fault("cannot write %s: it is %s", path,
			     S_ISDIR(status.st_mode) ? "a folder" : "no ordinary file");
	*output = (struct output){.path = must_alloc(strdup(path))};
	output->fd = open_draft(output, path);
	if (output->fd >= 0)
		return 0;
	fault("cannot write %s: %m", path);
	output_drop(output);
	return -1;
}

/* NFS cannot refuse to replace, so there the name is claimed first. */
static int rename_to_new(const char *from, const char *to)
{
	int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
	if (result == 0 || errno == EEXIST)
		return result;
	int claim = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return claim < 0 || close(claim) < 0 ? -1 : rename(from, to);
}

/* An empty file, such as one from mktemp, holds nothing to keep. */
static int move_aside(const char *path)
{
	struct stat status;
	if (stat(path, &status) < 0 || status.st_size == 0)
		return unlink(path) < 0 && errno != ENOENT ? -1 : 0;
	int stem = (int)(strlen(path) - (ends_with(path, ".aims") ? strlen(".aims") : 0));
	for (unsigned n = 1;; n++) {
		const char *aside = word_format("%.*s.%u%s", stem, path, n, path + stem)->text;
		if (rename_to_new(path, aside) == 0) {
			say("the earlier %s is now %s", path, aside);
			return 0;
		}
		if (errno != EEXIST)
			return -1;
	}
}

static int give_name(const struct output *output)
{
	if (output->folder.path)
		return rename(draft_path(output), output->path);
	return linkat(AT_FDCWD, word_format("/proc/self/fd/%d", output->fd)->text, AT_FDCWD, output->path,
		      AT_SYMLINK_FOLLOW);
}

int output_keep(struct output *output)
{
	privacy_note_path(output->path);
	privacy_protect(output->fd, output->path);
	/* NFS tells of a failed write at the first close. */
	int result = close(dup(output->fd));
	if (result == 0)
		while ((result = move_aside(output->path)) == 0 && (result = give_name(output)) < 0 && errno == EEXIST)
			continue;
	if (result < 0)
		fault("cannot write %s: %m", output->path);
	output_drop(output);
	return result;
}

void output_drop(struct output *output)
{
	if (output->fd >= 0)
		close(output->fd);
	temporary_remove(&output->folder);
	free(output->path);
}
