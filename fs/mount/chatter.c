#include "fs/mount/chatter.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "monitor/base/fault.h"

int chatter_begin(struct chatter *chatter)
{
	chatter->caught = memfd_create("chatter", MFD_CLOEXEC);
	if (chatter->caught < 0)
		return fault("cannot make a file in memory: %m");
	for (int fd = 0; fd < (int)COUNT(chatter->saved); fd++) {
		chatter->saved[fd] = fcntl(fd, F_DUPFD_CLOEXEC, COUNT(chatter->saved));
		dup2(chatter->caught, fd);
	}
	return 0;
}

void chatter_end(struct chatter *chatter)
{
	for (int fd = 0; fd < (int)COUNT(chatter->saved); fd++) {
		dup2(chatter->saved[fd], fd);
		close(chatter->saved[fd]);
	}
	char text[512] = "";
	if (pread(chatter->caught, text, sizeof text - 1, 0) <= 0)
		strcpy(text, "no cause was given");
	fault("%.*s", (int)strcspn(text, "\n"), text);
	close(chatter->caught);
}
