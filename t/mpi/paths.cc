/* Makes COUNT calls through a random mix of what is hard to unwind. Before each, and on the same line, it writes into
 * `ledger` what the C library's backtrace finds: OBJECT+OFFSET for each frame, innermost first. */
#include <alloca.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>

#define KEPT __attribute__((noinline))
#define CALL() (write_stack(), MPI_Barrier(MPI_COMM_SELF), after = 0)

extern "C" void descend(int depth), with_stack_array(int count, int depth), without_tables(int depth);

static FILE *ledger;
static volatile int after; /* a store after a call keeps it from being a jump */
static unsigned seed = 1;

static int draw(int count)
{
	return rand_r(&seed) % count;
}

static KEPT void write_stack()
{
	void *frames[200];
	for (int i = 1, count = backtrace(frames, 200); i < count; i++) {
		Dl_info where;
		dladdr(frames[i], &where);
		fprintf(ledger, "%s+%#lx ", where.dli_fname, (char *)frames[i] - 1 - (char *)where.dli_fbase);
	}
	fputc('\n', ledger);
}

static void escape(void *memory)
{
	asm volatile("" : : "r"(memory) : "memory");
}

/* The room stays unwritten, and so keeps the return addresses of earlier calls. */
static KEPT void with_alloca(int depth)
{
	escape(alloca(16 * draw(12)));
	descend(depth);
	after = 1;
}

static KEPT void with_variable_array(int depth)
{
	char room[1 + 16 * draw(12)];
	escape(room);
	descend(depth);
	after = 2;
}

static KEPT void realigned(int depth)
{
	alignas(64) char fixed[64];
	escape(fixed);
	escape(alloca(16 * draw(12)));
	descend(depth);
	after = 3;
}

static KEPT void jumping(int depth)
{
	descend(depth);
}

template <typename T> static KEPT T recursive(int depth, T more)
{
	if (more)
		recursive(depth, more - 1);
	else
		descend(depth);
	return after;
}

namespace shapes
{
struct guard {
	int depth;
	__attribute__((always_inline)) ~guard()
	{
		descend(depth);
		after = 4;
	}
};
}

static KEPT void throwing(int depth)
{
	shapes::guard guard = {depth};
	throw depth;
}

static KEPT void catching(int depth)
{
	try {
		throwing(depth);
	} catch (int) {
		CALL();
	}
}

/* The two libraries take turns at one address, and have frames of different sizes. */
static KEPT void through_library(int depth)
{
	static void *library;
	static int users, loads;
	if (!users++ && (!library || !draw(20))) {
		if (library)
			dlclose(library);
		library = dlopen(loads++ % 2 ? "./one.so" : "./two.so", RTLD_NOW);
	}
	((void (*)(void (*)(int), int))dlsym(library, "enter"))(descend, depth);
	users--;
}

static int passed_depth;

static void on_signal(int)
{
	descend(passed_depth);
	after = 5;
}

static KEPT void through_signal(int depth)
{
	passed_depth = depth;
	raise(SIGUSR1);
	after = 6;
}

extern "C" KEPT void descend(int depth)
{
	// clang-format off
	switch (depth-- ? draw(11) : -1) {
	case 0: with_alloca(depth); break;
	case 1: with_variable_array(depth); break;
	case 2: realigned(depth); break;
	case 3: jumping(depth); break;
	case 4: recursive(depth, draw(3)); break;
	case 5: catching(depth); break;
	case 6: through_library(depth); break;
	case 7: through_signal(depth); break;
	case 8: with_stack_array(1 + draw(12), depth); break;
	case 9: without_tables(depth); break;
	default: CALL();
	}
	// clang-format on
	after = 7;
}

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	ledger = fopen("ledger", "w");
	struct sigaction action = {};
	action.sa_handler = on_signal;
	action.sa_flags = SA_NODEFER;
	sigaction(SIGUSR1, &action, NULL);
	for (int i = atoi(argv[1]); i > 0; i--)
		descend(draw(4));
	fclose(ledger);
	MPI_Finalize();
	return 0;
}
