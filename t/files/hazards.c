/* Calls on files where a wrapper could do harm. It prints what it finds, which must not change when it is recorded. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITES = 20000 };

static int in_handler, in_malloc, in_child, own, after;
static volatile int allocating;
static sigjmp_buf way_out;

static int create(const char *name)
{
	return open(name, O_WRONLY | O_CREAT, 0600);
}

static void put(int fd)
{
	if (write(fd, "x", 1) != 1)
		abort();
}

void *__libc_malloc(size_t); // NOLINT(bugprone-reserved-identifier)

/* An allocator that keeps a log, and cannot be entered twice. */
void *malloc(size_t size)
{
	static __thread int depth;
	if (depth++)
		abort();
	if (allocating)
		put(in_malloc);
	depth--;
	return __libc_malloc(size);
}

static void on_timer(int number)
{
	struct stat status;
	put(in_handler);
	stat("in-handler", &status);
	if (number == SIGUSR1)
		siglongjmp(way_out, 1);
}

static void under_signals(void)
{
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer, .sa_flags = SA_RESTART}, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
	for (int i = 0; i < WRITES; i++) {
		put(own);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

static void *wake(void *sleeper)
{
	usleep(20000);
	pthread_kill(*(pthread_t *)sleeper, SIGUSR1);
	return NULL;
}

static void jump_out_of_sleep(void)
{
	static pthread_t self, waker;
	self = pthread_self();
	signal(SIGUSR1, on_timer);
	if (!sigsetjmp(way_out, 1)) {
		pthread_create(&waker, NULL, wake, &self);
		sleep(100);
	}
	pthread_join(waker, NULL);
}

static void *sleep_long(void *started)
{
	MPI_Barrier(MPI_COMM_SELF); /* so that it is recorded */
	pthread_barrier_wait(started);
	sleep(100);
	return NULL;
}

/* The second thread still sleeps when the process ends. */
static void leave_sleepers(void)
{
	static pthread_barrier_t started;
	pthread_t thread;
	void *result;
	pthread_barrier_init(&started, NULL, 2);
	pthread_create(&thread, NULL, sleep_long, &started);
	pthread_barrier_wait(&started);
	pthread_cancel(thread);
	pthread_join(thread, &result);
	printf("cancelled %d\n", result == PTHREAD_CANCELED);
	pthread_create(&thread, NULL, sleep_long, &started);
	pthread_barrier_wait(&started);
	usleep(20000);
}

static void *cancelled_later(void *passed)
{
	struct stat status;
	MPI_Barrier(MPI_COMM_SELF);
	pthread_cancel(pthread_self());
	stat("a-new-name", &status);
	*(int *)passed = 1;
	pthread_testcancel();
	return NULL;
}

/* stat is no point of cancellation, though the monitor writes the name to a file of its own. */
static void pass_cancellation(void)
{
	pthread_t thread;
	int passed = 0;
	pthread_create(&thread, NULL, cancelled_later, &passed);
	pthread_join(thread, NULL);
	printf("passed %d\n", passed);
}

static void in_children(void)
{
	if (!fork()) {
		put(in_child);
		_exit(0);
	}
	wait(NULL);
	if (!vfork()) { // NOLINT(clang-analyzer-security.insecureAPI.vfork)
		// NOLINTBEGIN(clang-analyzer-unix.Vfork)
		close(own);
		dup2(in_child, after);
		put(after);
		_exit(0);
		// NOLINTEND(clang-analyzer-unix.Vfork)
	}
	wait(NULL);
}

#define SHOW(call) \
	do { \
		errno = EDOM; \
		long result = (long)(call); \
		printf("%s: %ld %d\n", #call, result, errno); \
	} while (0)

static void results(void)
{
	struct stat status;
	const char *volatile bad = (const char *)8;
	char text[8];
	FILE *memory = fmemopen(text, sizeof text, "w"), *file = fopen("stream", "w+");
	SHOW(open(bad, O_RDONLY));
	SHOW(stat(bad, &status));
	SHOW(stat("none", &status));
	SHOW(stat("own", &status));
	SHOW(fopen("none/none", "r"));
	SHOW(read(own, text, 1));
	SHOW(write(-1, text, 1));
	SHOW(close(1000));
	SHOW(lseek(own, -1, SEEK_SET));
	SHOW(fputs("abc", memory));
	SHOW(fprintf(file, "%m"));
	SHOW(fgetc(file));
	SHOW(fflush(NULL));
	SHOW(fclose(file));
	SHOW(usleep(1));
}

int main(int argc, char **argv)
{
	int level;
	own = create("own"); /* before anything is recorded */
	MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
	in_handler = create("in-handler");
	in_malloc = create("in-malloc");
	in_child = create("in-child");
	after = create("after");
	under_signals();
	allocating = 1;
	for (int i = 0; i < WRITES; i++)
		free(malloc(10));
	allocating = 0;
	jump_out_of_sleep();
	in_children();
	put(after);
	results();
	pass_cancellation();
	leave_sleepers();
	return MPI_Finalize();
}
