/* For MILLISECONDS of CPU time, four threads do what a signal handler must not disturb: throw, allocate, fork, load and unload
 * ./one.so, start threads, and sleep. It prints how many sleeps were cut short. */
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <mpi.h>
#include <poll.h>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static std::atomic<bool> going{true};
static std::atomic<int> interrupted;

static void throw_from(int depth)
{
	std::vector<std::string> garbage(20, std::string(100 << depth, 'x'));
	if (!depth)
		throw std::runtime_error(garbage[0]);
	throw_from(depth - 1);
}

static void throw_and_catch(int depth)
{
	try {
		throw_from(depth);
	} catch (const std::exception &) {
	}
}

static void sleep_briefly()
{
	sigset_t all, none, before;
	sigfillset(&all);
	sigemptyset(&none);
	timespec nap = {0, 1000};
	interrupted += nanosleep(&nap, NULL) < 0;
	pthread_sigmask(SIG_BLOCK, &all, &before);
	throw_and_catch(3);
	interrupted += ppoll(NULL, 0, &nap, &none) < 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void fork_and_wait()
{
	pid_t child = fork();
	if (!child)
		_exit(0);
	interrupted += waitpid(child, NULL, 0) < 0 && errno == EINTR;
}

static void work()
{
	for (int round = 0; going; round++) {
		void *library = dlopen(round % 2 ? "./one.so" : "./two.so", RTLD_NOW);
		((void (*)(void (*)(int), int))dlsym(library, "enter"))(throw_and_catch, round % 8);
		dlclose(library);
		sleep_briefly();
		if (round % 50 == 0)
			fork_and_wait();
		if (round % 20 == 0)
			std::thread(throw_and_catch, 8).join();
	}
}

int main(int argc, char **argv)
{
	std::vector<std::thread> threads;
	int level;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	for (int i = 0; i < 4; i++)
		threads.emplace_back(work);
	for (clock_t end = clock() + atol(argv[1]) * (CLOCKS_PER_SEC / 1000); clock() < end;) {
		MPI_Barrier(MPI_COMM_SELF);
		sleep_briefly();
	}
	going = false;
	for (std::thread &thread : threads)
		thread.join();
	printf("interrupted %d\n", interrupted.load());
	MPI_Finalize();
	return 0;
}
