#include "monitor/base/io.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

bool read_fully(int fd, void *to, size_t length, uint64_t offset)
{
	for (size_t done = 0; done < length;) {
		errno = 0;
		ssize_t got = pread(fd, (char *)to + done, length - done, (off_t)(offset + done));
		if (got <= 0 && errno != EINTR)
			return false;
		done += got > 0 ? (size_t)got : 0;
	}
	return true;
}

bool write_fully(int fd, const void *from, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t put = write(fd, (const char *)from + done, length - done);
		if (put < 0 && errno != EINTR)
			return false;
		done += put > 0 ? (size_t)put : 0;
	}
	return true;
}

int folder_is_empty(const char *path)
{
	DIR *entries = opendir(path);
	if (!entries)
		return -1;
	const struct dirent *entry;
	while ((entry = readdir(entries)) && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
		continue;
	closedir(entries);
	return !entry;
}
