/* The entries that the kernel knows by number. Any thread may call. */
#pragma once

#include <pthread.h>

#include "fs/tree/entry.h"

struct inode {
	struct entry entry;
	_Atomic int64_t size; /* NONE until somebody has asked */
	uint64_t lookups;
};

struct inodes {
	pthread_mutex_t lock;
	void *index;
};

/* The one inode of the entry's path, with one more look-up to its count. It takes over the entry. */
struct inode *inode_remember(struct inodes *, struct entry *);

/* One more look-up, the server's own, for work that may outlast the kernel's interest. */
void inode_hold(struct inodes *, struct inode *);

/* Frees the inode once all of its look-ups are forgotten. */
void inode_forget(struct inodes *, struct inode *, uint64_t lookups);

/* Makes the file if its size is not known yet. -1 with a fault. */
int64_t inode_size(struct inode *);

void inodes_free(struct inodes *);

/* The number that `ls -i` shows for a folder's entry, or with no name for the folder. It is the same on every mount. */
uint64_t inode_number(const char *folder, const char *name);
