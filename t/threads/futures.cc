// Threads whose results come by std::future. The first thread times its own waits for them.
#include <chrono>
#include <cstdio>
#include <future>
#include <mpi.h>
#include <thread>

using namespace std::chrono;

int main(int argc, char **argv)
{
	int level;
	MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
	double waited = 0;
	int sum = 0, timeouts = 0;
	for (int step = 0; step < 10; step++) {
		std::packaged_task<int()> task([step] {
			for (auto end = steady_clock::now() + milliseconds(20); steady_clock::now() < end;)
				;
			return step;
		});
		std::future<int> result = task.get_future();
		double start = MPI_Wtime(); // the new thread may take this one's core at once
		std::thread(std::move(task)).detach();
		sum += result.get();
		waited += MPI_Wtime() - start;
	}
	std::promise<void> never;
	std::future<void> pending = never.get_future();
	timeouts += pending.wait_for(milliseconds(1)) == std::future_status::timeout;
	timeouts += pending.wait_until(system_clock::now() + milliseconds(1)) == std::future_status::timeout;
	std::printf("thread-idle %.6f\nsum %d\ntimeouts %d\n", waited, sum, timeouts);
	return MPI_Finalize();
}
