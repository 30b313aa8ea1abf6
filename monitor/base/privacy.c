#include "monitor/base/privacy.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "monitor/base/fault.h"

static enum { EVERYONE, ONE_GROUP, OWNER } readers;
static gid_t reading_group;
static bool covers_stdout;

void privacy_note(int fd)
{
	struct stat status;
	if (fstat(fd, &status) < 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) || !status.st_nlink ||
	    (status.st_mode & S_IRGRP && status.st_mode & S_IROTH))
		return;
	/* With an access list, the group's bits do not say what the group may do. */
	bool group_reads = status.st_mode & S_IRGRP && fgetxattr(fd, "system.posix_acl_access", NULL, 0) <= 0;
	bool same_group = readers == EVERYONE || (readers == ONE_GROUP && reading_group == status.st_gid);
	readers = group_reads && same_group ? ONE_GROUP : OWNER;
	reading_group = status.st_gid;
	if (covers_stdout)
		privacy_protect(STDOUT_FILENO, "standard output");
}

void privacy_note_path(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0) {
		readers = access(path, F_OK) == 0 ? OWNER : readers;
		return;
	}
	privacy_note(fd);
	close(fd);
}

mode_t privacy_mode(mode_t mode, gid_t group)
{
	if (readers == EVERYONE)
		return mode;
	return mode & ~(mode_t)(readers == ONE_GROUP && group == reading_group ? S_IRWXO : S_IRWXO | S_IRWXG);
}

void privacy_protect(int fd, const char *name)
{
	struct stat status;
	if (fstat(fd, &status) < 0 || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return;
	mode_t mode = privacy_mode(status.st_mode, status.st_gid);
	if (mode != status.st_mode && fchmod(fd, mode & ALLPERMS) < 0)
		say("cannot make %s as private as what it holds: %m", name);
}

void privacy_cover_stdout(void)
{
	struct stat status;
	covers_stdout = fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode) && !status.st_size;
	if (covers_stdout)
		privacy_protect(STDOUT_FILENO, "standard output");
}
