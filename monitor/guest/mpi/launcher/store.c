#include "monitor/guest/mpi/launcher/store.h"

#include "monitor/guest/core/probe.h"

static bool due;
static bool (*look_up)(int rank);

void store_announce(void)
{
	__atomic_store_n(&due, !SETTING("NO_TRAFFIC"), __ATOMIC_RELAXED);
}

bool store_key_is_due(void)
{
	return __atomic_load_n(&due, __ATOMIC_RELAXED);
}

void store_key_sent(bool (*has)(int rank))
{
	look_up = has;
}

bool store_announced(void)
{
	__atomic_store_n(&due, false, __ATOMIC_RELAXED);
	return look_up;
}

bool store_has(int rank)
{
	return look_up(rank);
}
