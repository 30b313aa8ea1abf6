#include <time.h>

#include "task.h"

enum { BIG = 300000, WORKERS = 3 };
static double numbers[BIG];

/* XDR pads bytes to four, and gives a short four. A string is its length and then its bytes. */
static void pack(int encoding, int tag, int to)
{
	short shorts[3] = {0};
	pvm_initsend(encoding);
	pvm_pkbyte("hello", 5, 1);
	pvm_pkshort(shorts, 3, 1);
	pvm_pkdouble(numbers, BIG, 1);
	int before, after;
	pvm_bufinfo(pvm_getsbuf(), &before, NULL, NULL);
	pvm_send(to, tag);
	EXPECT(pvm_bufinfo(pvm_getsbuf(), &after, NULL, NULL) == 0 && after == before);
	sent(to, tag, (encoding == PvmDataDefault ? 8 + 12 : 5 + 6) + 8 * BIG);
}

static void send_all_forms(void)
{
	int to = spawn("receive-all-forms", 1, &(int){0}, 1);
	for (int route = PvmAllowDirect; route <= PvmRouteDirect; route++) {
		pvm_setopt(PvmRoute, route);
		for (int encoding = PvmDataDefault; encoding <= PvmDataInPlace; encoding++)
			pack(encoding, 1 + encoding, to);
		pvm_initsend(PvmDataDefault);
		pvm_send(to, 4);
		sent(to, 4, 0);
		pvm_packf("%+ %d %s", PvmDataRaw, 7, "abc");
		pvm_send(to, 5);
		sent(to, 5, 4 + 4 + 4);
		pvm_psend(to, 6, numbers, 10, PVM_DCPLX);
		sent(to, 6, 160);
		pvm_recv(-1, -1);
		got(to, 7, 12);
		pvm_recv(to, 8);
		got(to, 8, 0);
	}
}

static void receive_all_forms(void)
{
	for (int round = 0; round < 2; round++) {
		int number, buffer, length, tag;
		char text[4];
		EXPECT(pvm_nrecv(parent, 99) == 0 && pvm_probe(-1, 98) == 0);
		EXPECT(pvm_trecv(-1, 97, &(struct timeval){0, 1000}) == 0);
		pvm_recv(-1, 1);
		got(parent, 1, 20 + 8 * BIG);
		pvm_trecv(parent, -1, &(struct timeval){100, 0});
		got(parent, 2, 11 + 8 * BIG);
		while (!pvm_nrecv(-1, -1))
			usleep(1000);
		got(parent, 3, 11 + 8 * BIG);
		while (!pvm_probe(-1, -1))
			usleep(1000);
		pvm_recv(parent, 4);
		got(parent, 4, 0);
		buffer = pvm_recv(-1, -1);
		got(parent, 5, 12);
		/* The message is longer than the room for it. */
		pvm_precv(-1, -1, numbers, 1, PVM_DOUBLE, NULL, &tag, &length);
		got(parent, 6, 160);
		EXPECT(tag == 6 && length == 160 && pvm_getrbuf() == buffer);
		EXPECT(pvm_unpackf("%d %s", &number, text) == 0 && number == 7 && strcmp(text, "abc") == 0);
		pvm_setsbuf(buffer);
		pvm_send(parent, 7);
		sent(parent, 7, 12);
		pvm_initsend(PvmDataRaw);
		pvm_send(parent, 8);
		sent(parent, 8, 0);
	}
}

static void multicast(void)
{
	int tids[WORKERS + 2];
	spawn("hear-multicast", WORKERS, tids, 1);
	tids[WORKERS] = me;
	tids[WORKERS + 1] = tids[0];
	pvm_initsend(PvmDataRaw);
	pvm_pkint(tids, 1, 1);
	pvm_mcast(tids, WORKERS + 2, 1);
	for (int i = 0; i < WORKERS; i++) {
		sent(tids[i], 1, 4);
		hear(-1, 2);
		tell(tids[i], 3, 0);
	}
	EXPECT(pvm_nrecv(-1, -1) == 0);
}

static void hear_multicast(void)
{
	hear(-1, 1);
	tell(parent, 2, 0);
	hear(-1, -1);
}

/* One tag in two contexts, received in the other order. The child inherits the second. */
static void contexts(void)
{
	int context = pvm_newcontext(), base = pvm_setcontext(context), to = spawn("in-context", 1, &(int){0}, 1);
	pvm_setcontext(base);
	pvm_psend(to, 1, numbers, 1, PVM_DOUBLE);
	sent(to, 1, 8);
	pvm_setcontext(context);
	tell(to, 1, 0);
	tell(to, 2, 0);
}

static void in_context(void)
{
	hear(-1, 1);
	pvm_setcontext(PvmBaseContext);
	pvm_recv(-1, 1);
	got(parent, 1, 8);
	pvm_setcontext(-1);
	hear(-1, 2);
}

static int answer(int buffer)
{
	(void)buffer;
	got(parent, 1, 4);
	sent(parent, 2, 0);
	pvm_initsend(PvmDataRaw);
	return pvm_send(parent, 2);
}

static void handled(void)
{
	int to = spawn("handle", 1, &(int){0}, 1);
	hear(to, 0);
	for (int i = 0; i < 3; i++) {
		tell(to, 1, 0);
		pvm_recv(to, 2);
		got(to, 2, 0);
	}
	tell(to, 3, 0);
}

static void handle(void)
{
	pvm_addmhf(-1, 1, -1, answer);
	tell(parent, 0, 0);
	hear(-1, -1);
}

/* The daemon's notice of an exit, and the library's of a route, are no messages of the program. */
static void notices(void)
{
	int to = spawn("hear-once", 1, &(int){0}, 1), ended = 0;
	pvm_notify(PvmTaskExit, 8, 1, &to);
	pvm_notify(PvmRouteAdd, 9, 1, NULL);
	pvm_setopt(PvmRoute, PvmRouteDirect);
	tell(to, 1, 0);
	EXPECT(pvm_recv(-1, 9) > 0 && pvm_recv(-1, 8) > 0 && pvm_upkint(&ended, 1, 1) == 0 && ended == to);
	tell(me, 1, 0);
	hear(me, 1);
}

static void hear_once(void)
{
	hear(-1, -1);
}

static void errors(void)
{
	pvm_setopt(PvmAutoErr, 0);
	EXPECT(pvm_send(me, 1) == PvmNoBuf);
	int buffer = pvm_initsend(PvmDataDefault);
	EXPECT(pvm_send(me, -5) == PvmBadParam && pvm_mcast((int[]){me + 1, -1}, 2, 1) == PvmBadParam);
	EXPECT(pvm_barrier("nobody", 2) < 0 && pvm_reduce(PvmSum, numbers, 1, PVM_DOUBLE, 1, "nobody", 0) < 0);
	EXPECT(pvm_psend(me, 1, numbers, 1, 99) == PvmBadParam);
	sent(me, 1, 0);
	got(me, 1, 0);
	errno = EDOM;
	EXPECT(pvm_send(me, 1) == 0 && pvm_recv(me, 1) > 0 && pvm_getsbuf() == buffer);
	EXPECT(errno == EDOM && pvm_errno == PvmBadParam);
}

/* More lines than a buffer of the monitor holds. */
static void many(void)
{
	int to = spawn("hear-many", 1, &(int){0}, 1);
	for (int i = 0; i < 60000; i++) {
		pvm_initsend(PvmDataRaw);
		pvm_pkint(&i, 1, 1);
		if (i % 10 == 0)
			pvm_send(to, i);
	}
}

static void hear_many(void)
{
	for (int i = 0; i < 60000; i++)
		i % 10 ? pvm_getrbuf() : pvm_recv(-1, -1);
}

static void busy(void)
{
	hear(spawn("keep-busy", 1, &(int){0}, 1), 1);
}

static void keep_busy(void)
{
	for (clock_t start = clock(); clock() < start + CLOCKS_PER_SEC / 5;)
		continue;
	tell(parent, 1, 0);
}

int main(int argc, char **argv)
{
	static const struct scene scenes[] = {
		{"all-forms", send_all_forms},
		{"receive-all-forms", receive_all_forms},
		{"multicast", multicast},
		{"hear-multicast", hear_multicast},
		{"contexts", contexts},
		{"in-context", in_context},
		{"handled", handled},
		{"handle", handle},
		{"notices", notices},
		{"hear-once", hear_once},
		{"errors", errors},
		{"many", many},
		{"hear-many", hear_many},
		{"busy", busy},
		{"keep-busy", keep_busy},
		{0},
	};
	return argc < 2 || play(scenes, argv);
}
