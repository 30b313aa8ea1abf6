/* Reads a file in ways that no common tool does.
 *
 *	reader mmap FILE, reader sendfile FILE	copy it to standard output
 *	reader alarm FILE, reader int FILE	open it while that signal comes every 20 ms, and count the EINTRs
 *	reader SEED FILE COPY			compares random slices, while a timer interrupts
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

enum { SLICES = 40, SLICE_MAX = 200000, INTERRUPTS = 5, TRIES = 2000 };

static int by_mmap(int fd)
{
	size_t size = (size_t)lseek(fd, 0, SEEK_END);
	const char *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	return bytes == MAP_FAILED || fwrite(bytes, 1, size, stdout) != size;
}

/* It never asks for the size. */
static int by_sendfile(int fd)
{
	ssize_t sent;
	while ((sent = sendfile(STDOUT_FILENO, fd, NULL, 1 << 20)) > 0)
		continue;
	return sent < 0;
}

static void signal_every(long nanoseconds, int number, void (*handler)(int))
{
	timer_t timer;
	struct timespec period = {.tv_nsec = nanoseconds};
	sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, NULL);
	if (timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number},
			 &timer) < 0 ||
	    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL) < 0)
		err(1, "timer");
}

static void ignore(int number)
{
	(void)number;
}

static int open_under_fire(const char *path, int number)
{
	int interrupts = 0;
	signal_every(20000000, number, ignore);
	while (open(path, O_RDONLY) < 0)
		if (errno != EINTR || ++interrupts == TRIES)
			err(1, "%s", path);
	return printf("%d\n", interrupts) < 0;
}

static void tick(int number)
{
	static volatile sig_atomic_t ticks;
	if (++ticks == INTERRUPTS)
		signal(number, SIG_IGN);
}

static int compare_slices(const char *path, const char *copy_path)
{
	static char got[SLICE_MAX], expected[SLICE_MAX];
	signal_every(1000000 + random() % 20000000, SIGINT, tick);
	int fd = TEMP_FAILURE_RETRY(open(path, O_RDONLY)), copy = open(copy_path, O_RDONLY);
	if (fd < 0 || copy < 0)
		err(1, "%s", path);
	off_t size = lseek(copy, 0, SEEK_END);
	for (int i = 0; i < SLICES; i++) {
		off_t offset = random() % (size + 100);
		size_t length = random() % SLICE_MAX;
		ssize_t count = TEMP_FAILURE_RETRY(pread(fd, got, length, offset));
		if (count < 0)
			err(1, "%s at %lld", path, (long long)offset);
		if (count != pread(copy, expected, length, offset) || memcmp(got, expected, count) != 0)
			errx(1, "%s differs at %lld", path, (long long)offset);
		posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	}
	return 0;
}

int main(int argc, char **argv)
{
	if (argc == 4) {
		srandom(strtoul(argv[1], NULL, 10));
		return compare_slices(argv[2], argv[3]);
	}
	if (argc == 3 && (strcmp(argv[1], "alarm") == 0 || strcmp(argv[1], "int") == 0))
		return open_under_fire(argv[2], *argv[1] == 'a' ? SIGALRM : SIGINT);
	int fd = argc == 3 ? open(argv[2], O_RDONLY) : -1;
	if (fd < 0)
		err(1, "open");
	return strcmp(argv[1], "mmap") == 0 ? by_mmap(fd) : by_sendfile(fd);
}
