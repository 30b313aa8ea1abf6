/* Millions of tiny regions, in the region "probed". The same work without probes takes turns with them, in "bare",
 * since a shared machine changes its pace by more than the error that is sought. "again" is as "bare", and shows the
 * noise that is left. The argument is the length of the work. With -DBY_NAME the regions are those of aims.h; else
 * xinstrument must give step() its probes, and nothing else.
 */
#include <stdlib.h>

#include "monitor/guest/link/aims.h"

enum { TURNS = 100, REGIONS = 30000 };

#define WORK \
	for (int i = 0; i < length; i++) \
		state = (state ^ state >> 29) * 0x9e3779b97f4a7c15 + 1; \
	__asm__ volatile("" : "+r"(state))

static __attribute__((noinline)) unsigned long bare_step(unsigned long state, int length)
{
	WORK;
	return state;
}

static __attribute__((noinline)) unsigned long step(unsigned long state, int length)
{
#ifdef BY_NAME
	aims_enter("step");
	WORK;
	aims_leave("step");
#else
	WORK;
#endif
	return state;
}

int main(int argc, char **argv)
{
	int length = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 30;
	unsigned long state = 1;
	for (int turn = 0; turn < TURNS; turn++) {
		aims_enter("bare");
		for (int i = 0; i < REGIONS; i++)
			state = bare_step(state, length);
		aims_leave("bare");
		aims_enter("probed");
		for (int i = 0; i < REGIONS; i++)
			state = step(state, length);
		aims_leave("probed");
		aims_enter("again");
		for (int i = 0; i < REGIONS; i++)
			state = bare_step(state, length);
		aims_leave("again");
	}
	return !state;
}
