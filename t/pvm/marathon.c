/* Two tasks trade many messages, which differ in size, and note how many they sent, and their bytes. */
#include "task.h"

enum { ROUNDS = 60, BURST = 1000, SIZES = 37 };

static void trade(int other, int leads)
{
	static char bytes[SIZES];
	long total = 0;
	for (int round = 0; round < ROUNDS; round++)
		for (int turn = 0; turn < 2; turn++)
			for (int i = 0; i < BURST; i++)
				if (turn != leads) {
					pvm_psend(other, 1, bytes, 1 + i % SIZES, PVM_BYTE);
					total += 1 + i % SIZES;
				} else {
					pvm_recv(-1, -1);
				}
	ledger("%d %ld\n", ROUNDS * BURST, total);
}

static void lead(void)
{
	pvm_setopt(PvmRoute, PvmRouteDirect);
	trade(spawn("follow", 1, &(int){0}, 1), 1);
}

static void follow(void)
{
	trade(parent, 0);
}

int main(int argc, char **argv)
{
	(void)argc;
	return play((struct scene[]){{"lead", lead}, {"follow", follow}, {0}}, argv);
}
