/* Gives the sampler the trouble that its argument names, and prints what it knows itself. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <mpi.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static volatile long sink, signals;
static pthread_barrier_t begun;

static double seconds_by(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

#define SPINNER(name, seconds, turns) \
	static __attribute__((noinline)) void *name(void *unused) \
	{ \
		for (double end = seconds_by(CLOCK_THREAD_CPUTIME_ID) + (seconds); \
		     seconds_by(CLOCK_THREAD_CPUTIME_ID) < end;) \
			for (int i = 0; i < (turns); i++) \
				sink += __LINE__; \
		return unused; \
	}
SPINNER(spin, 0.2, 100000)
SPINNER(spin_early, 0.2, 100000)
SPINNER(spin_late, 0.2, 100000)
SPINNER(burst_early, 0.0005, 2000)
SPINNER(burst_late, 0.001, 2000)

static void *wait_and_spin(void *unused)
{
	pthread_barrier_wait(&begun);
	return spin_early(unused);
}

static void count_signal(int number)
{
	signals += !!number;
}

static void sleep_and_spin(void)
{
	double wall = seconds_by(CLOCK_MONOTONIC), cpu = seconds_by(CLOCK_THREAD_CPUTIME_ID);
	for (int i = 0; i < 100; i++) {
		syscall(SYS_nanosleep, &(struct timespec){0, 3000000}, NULL); /* libc's would be a call */
		MPI_Barrier(MPI_COMM_SELF);
	}
	spin(NULL);
	printf("away %f\n", seconds_by(CLOCK_MONOTONIC) - wall - (seconds_by(CLOCK_THREAD_CPUTIME_ID) - cpu));
}

static void spin_blocked(void)
{
	sigset_t all, before, pending;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	spin_early(NULL);
	MPI_Barrier(MPI_COMM_SELF);
	sigpending(&pending);
	printf("pending %d\n", sigismember(&pending, SIGURG));
	printf("poll %d\n", ppoll(NULL, 0, &(struct timespec){0, 1000}, &before));
	sigprocmask(SIG_SETMASK, &before, NULL);
	spin_late(NULL);
}

static void spin_after_reset(void)
{
	printf("default %d\n", signal(SIGURG, SIG_IGN) == SIG_DFL);
	struct sigaction action;
	sigaction(SIGURG, NULL, &action);
	printf("ignored %d\n", action.sa_handler == SIG_IGN);
	spin(NULL);
}

static void spin_with_handler(void)
{
	spin_early(NULL);
	printf("default %d\n", signal(SIGURG, count_signal) == SIG_DFL);
	spin_late(NULL);
	raise(SIGURG);
	printf("signals %ld\n", signals);
}

static void handle_crashes(void)
{
	signal(SIGSEGV, count_signal);
	signal(SIGURG, count_signal);
}

static void spin_with_crash_handler(void)
{
	handle_crashes();
	spin(NULL);
	printf("signals %ld\n", signals);
	raise(SIGURG);
	spin_late(NULL);
	printf("signals %ld\n", signals);
}

/* A child that shares its memory resets the handler, as Python's do. Then its own timer ends a sigsuspend. */
static void spin_and_suspend(void)
{
	sigset_t urgent, before;
	timer_t timer;
	spin_early(NULL);
	if (vfork() == 0) {		 /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		signal(SIGURG, SIG_DFL); /* NOLINT(clang-analyzer-unix.Vfork) */
		_exit(0);
	}
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	sigprocmask(SIG_BLOCK, &urgent, &before);
	timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = SIGURG}, &timer);
	timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL);
	sigsuspend(&before);
	sigprocmask(SIG_SETMASK, NULL, &before);
	printf("signals %ld blocked %d\n", signals, sigismember(&before, SIGURG));
}

/* Below it lies memory that cannot be touched. */
static stack_t guarded_stack(size_t size)
{
	size_t guard = 1 << 16;
	char *memory = mmap(NULL, guard + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	mprotect(memory, guard, PROT_NONE);
	return (stack_t){.ss_sp = memory + guard, .ss_size = size};
}

static void run_coroutine(void)
{
	spin_early(NULL);
	sink++;
}

static void spin_on_small_stacks(void)
{
	ucontext_t home, coroutine;
	seconds_by(CLOCK_THREAD_CPUTIME_ID); /* the loader's lazy binding needs more room */
	getcontext(&coroutine);
	coroutine.uc_stack = guarded_stack(1024);
	coroutine.uc_link = &home;
	makecontext(&coroutine, run_coroutine, 0);
	swapcontext(&home, &coroutine);
	stack_t alternate = guarded_stack((getauxval(AT_MINSIGSTKSZ) ?: 8192) + 1024);
	sigaltstack(&alternate, NULL);
	spin_late(NULL);
}

static void spin_and_die(void)
{
	spin(NULL);
	raise(SIGKILL);
}

static void spin_on_threads(void)
{
	pthread_t late;
	pthread_create(&late, NULL, spin_late, NULL);
	pthread_barrier_wait(&begun);
	pthread_join(late, NULL);
}

static void spin_profiled(void)
{
	setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
	spin(NULL);
	setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
	printf("profiled %d\n", signals > 0);
}

/* Ticks of 4 ms pass backwards through such steps, so the first that finds the thread at work finds it near the end. */
static void burst_in_steps(void)
{
	struct timespec next;
	clock_gettime(CLOCK_MONOTONIC, &next);
	for (int step = 0; step < 400; step++) {
		burst_late(burst_early(NULL));
		next.tv_sec += (next.tv_nsec += 4600000) / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

static const struct {
	const char *name;
	void (*run)(void);
} troubles[] = {
	{"sleep", sleep_and_spin},	  {"block", spin_blocked},     {"reset", spin_after_reset},
	{"handler", spin_with_handler},	  {"die", spin_and_die},       {"threads", spin_on_threads},
	{"stacks", spin_on_small_stacks}, {"profiler", spin_profiled}, {"crashes", spin_with_crash_handler},
	{"suspend", spin_and_suspend},	  {"bursts", burst_in_steps},
};

int main(int argc, char **argv)
{
	pthread_t early = 0;
	pthread_barrier_init(&begun, NULL, 2);
	if (strcmp(argv[1], "threads") == 0)
		pthread_create(&early, NULL, wait_and_spin, NULL);
	if (strcmp(argv[1], "profiler") == 0)
		signal(SIGPROF, count_signal);
	if (strcmp(argv[1], "suspend") == 0)
		handle_crashes();
	MPI_Init(&argc, &argv);
	for (size_t i = 0; i < sizeof troubles / sizeof *troubles; i++)
		if (strcmp(argv[1], troubles[i].name) == 0)
			troubles[i].run();
	if (early)
		pthread_join(early, NULL);
	MPI_Finalize();
	return 0;
}
