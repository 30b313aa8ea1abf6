#include "monitor/guest/core/amends.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "monitor/base/io.h"
#include "monitor/guest/core/files.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* A signal handler may amend too. */
static sigset_t take_lock(void)
{
	sigset_t all, before;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	pthread_mutex_lock(&lock);
	return before;
}

static void release_lock(const sigset_t *mask)
{
	pthread_mutex_unlock(&lock);
	pthread_sigmask(SIG_SETMASK, mask, NULL);
}

void amend_add(const struct amend *amend)
{
	sigset_t mask = take_lock();
	file_append(file_named(WHOLE_PROCESS, "amends"), amend, sizeof *amend);
	release_lock(&mask);
}

void amends_read(struct amending *amending, int thread)
{
	int fd = file_read_own(file_named(WHOLE_PROCESS, "amends"));
	if (fd < 0)
		return;
	amending_read(amending, fd, thread);
	count_known_bytes(false, lseek(fd, 0, SEEK_END));
	close(fd);
}

void amends_drop(int thread, uint64_t first, uint64_t end)
{
	sigset_t mask = take_lock();
	struct file_name name = file_named(WHOLE_PROCESS, "amends");
	struct buffer kept = {0};
	struct amend amend;
	uint64_t offset = 0;
	int fd = file_read_own(name);
	for (; fd >= 0 && read_fully(fd, &amend, sizeof amend, offset); offset += sizeof amend)
		if (amend.thread != (uint64_t)thread || amend.ordinal < first || amend.ordinal >= end)
			buffer_add(&kept, &amend, sizeof amend);
	count_known_bytes(false, (int64_t)offset);
	if (fd >= 0)
		close(fd);
	if (kept.length < offset && !kept.failed)
		file_replace(name, kept.data, kept.length);
	buffer_free(&kept);
	release_lock(&mask);
}

void amends_forget(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}
