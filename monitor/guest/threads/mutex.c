#include "monitor/guest/threads/mutex.h"

#include <sys/syscall.h>
#include <unistd.h>

PER_THREAD pid_t mutex_taker;

/* With lock elision, for one, glibc changes a mutex's kind as it takes it. */
static pid_t learn_to_take(void)
{
	pthread_mutex_t theirs = PTHREAD_MUTEX_INITIALIZER, ours = PTHREAD_MUTEX_INITIALIZER;
	pid_t tid = (pid_t)syscall(SYS_gettid);
	if (pthread_mutex_trylock(&theirs) != 0)
		return NONE;
	bool is_alike = mutex_take(&ours, tid) == 0 && memcmp(theirs.__size, ours.__size, sizeof ours.__size) == 0;
	pthread_mutex_unlock(&theirs);
	return is_alike ? tid : NONE;
}

int mutex_try_by_libc(pthread_mutex_t *mutex)
{
	if (UNLIKELY(!mutex_taker))
		mutex_taker = learn_to_take();
	return pthread_mutex_trylock(mutex);
}
