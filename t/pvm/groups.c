#include "task.h"

enum { MEMBERS = 3, ITEMS = 5, EACH = ITEMS * sizeof(int), LATE_MICROSECONDS = 300000 };

static void took_part(const char *name, int root, int given, int in, int size)
{
	char peer[16] = "-";
	if (root)
		snprintf(peer, sizeof peer, "t%x", root);
	ledger("coll t%x %s %s %d %d %d\n", me, name, peer, given, in, size);
}

static void barrier(char *group, int count, int size)
{
	EXPECT(pvm_barrier(group, count) == 0);
	took_part("pvm_barrier", 0, 0, 0, size);
}

static void broadcast(int is_root, int root)
{
	if (!is_root) {
		hear(root, 4);
		return;
	}
	pvm_initsend(PvmDataDefault);
	pvm_pkint(&me, 1, 1);
	pvm_bcast("rows", 4);
	for (int i = 0; i < MEMBERS; i++)
		if (pvm_gettid("rows", i) != me)
			sent(pvm_gettid("rows", i), 4, 4);
}

/* Before each collective one member is late: the root of the scatter, and another for the rest. */
static void operations(void)
{
	int instance = pvm_joingroup("rows"), own[ITEMS] = {1}, all[MEMBERS * ITEMS] = {0};
	if (parent < 0)
		spawn(scene, MEMBERS - 1, NULL, 1);
	barrier("rows", MEMBERS, MEMBERS);
	int root = pvm_gettid("rows", 1), is_root = instance == 1, late = !strcmp(scene, "late") * LATE_MICROSECONDS;
	usleep(instance == 2 ? late : 0);
	int buffer = pvm_initsend(PvmDataRaw);
	pvm_errno = PvmDenied;
	EXPECT(pvm_reduce(PvmSum, own, ITEMS, PVM_INT, 1, "rows", 1) == 0 && (!is_root || own[0] == MEMBERS));
	EXPECT(pvm_getsbuf() == buffer && pvm_errno == PvmDenied);
	took_part("pvm_reduce", root, EACH, is_root * EACH, MEMBERS);
	pvm_gather(all, own, ITEMS, PVM_INT, 2, "rows", 1);
	took_part("pvm_gather", root, EACH, is_root * MEMBERS * EACH, MEMBERS);
	usleep(is_root ? late : 0);
	pvm_scatter(own, all, ITEMS, PVM_INT, 3, "rows", 1);
	took_part("pvm_scatter", root, is_root * MEMBERS * EACH, EACH, MEMBERS);
	broadcast(is_root, root);
	usleep(instance == 2 ? late : 0);
	barrier("rows", -1, MEMBERS);
	pvm_lvgroup("rows");
}

/* Two meet, one of them leaves, and two others come, one of whom gets its instance. */
static void changing(void)
{
	pvm_joingroup("two words");
	int first = spawn("pass-through", 1, &(int){0}, 1);
	barrier("two words", 2, 2);
	hear(first, 1);
	spawn("come-later", 2, NULL, 1);
	barrier("two words", 3, 3);
}

static void pass_through(void)
{
	pvm_joingroup("two words");
	barrier("two words", 2, 2);
	pvm_lvgroup("two words");
	tell(parent, 1, 0);
}

static void come_later(void)
{
	pvm_joingroup("two words");
	barrier("two words", 3, 3);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{"operations", operations},	{"late", operations},	    {"changing", changing},
		{"pass-through", pass_through}, {"come-later", come_later}, {0},
	};
	return argc < 2 || play(scenes, argv);
}
