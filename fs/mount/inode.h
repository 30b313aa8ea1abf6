/* The entries that the kernel knows by number. Any thread may call.
 *
 * A folder has one inode, in which a shell may stand. A file has one for each tree of the series, with its own size
 * and pages: so whoever has it open keeps a snapshot, while a new look-up finds the next. */
#pragma once

#include <pthread.h>

#include "fs/tree/entry.h"

struct inode {
	struct entry entry;	   /* its `space` is good only while that tree is held */
	uint64_t tree;		   /* the number of that tree */
	_Atomic int64_t size;	   /* NONE until somebody has asked */
	_Atomic bool was_measured; /* also if it is live, and so keeps no size */
	uint64_t lookups;
};

struct inodes {
	pthread_mutex_t lock;
	void *index;
};

/* The one inode of the entry, with one more look-up to its count. It takes over the entry. */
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
