/* The launcher's key-value store, which tells a rank without any MPI message whether another one has the monitor.
 *
 * While it starts, MPI puts each rank's address into that store, and waits until all ranks have. The monitor adds a key
 * of its own just before that wait, over MPI's own connection. So after MPI_Init a key that is missing is of a rank
 * without the monitor, never of a late one. Launchers speak PMIx (Open MPI's, Slurm's) or PMI (MPICH's, Slurm's). */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

extern const struct hook_set pmi_hooks, pmix_hooks;

/* Before MPI starts: this rank will listen to the monitor's messages. */
void store_announce(void);

/* After MPI_Init: whether the key went out. If not, the launcher is of an unknown kind, or there is none. */
bool store_announced(void);

/* Whether that rank's key went out too. Only for a rank whose own did. */
bool store_has(int rank);

/* For the two protocols. One that finds the key due sends it, and says how to look for the others, or NULL. */
bool store_key_is_due(void);
void store_key_sent(bool (*has)(int rank));

/* Comes before PMIx_Put. */
void pmix_putting(unsigned char scope, const char *key);

/* Comes before PMIx_Commit, whose address this is. The library's names start with `prefix`. */
void pmix_committing(int (*commit)(void), const char *prefix);

/* Sees what MPI is about to write to any descriptor. */
void pmi_writing(int fd, const void *bytes, size_t length);
