#include "fs/mount/inode.h"

/* This header has a `struct entry` of its own. */
#define entry search_entry
#include <search.h>
#undef entry

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fs/tree/file.h"
#include "fs/tree/namespace.h"
#include "monitor/base/checksum.h"
#include "monitor/trace/event/event.h"

static int by_path(const void *a, const void *b)
{
	const struct inode *x = a, *y = b;
	uint64_t trees[] = {x->entry.type == ENTRY_FOLDER ? 0 : x->tree + 1,
			    y->entry.type == ENTRY_FOLDER ? 0 : y->tree + 1};
	return strcmp(x->entry.path, y->entry.path) ?: ORDER(trees[0], trees[1]);
}

static void destroy(void *inode)
{
	entry_free(&((struct inode *)inode)->entry);
	free(inode);
}

struct inode *inode_remember(struct inodes *inodes, struct entry *entry)
{
	struct inode *fresh = allocate(1, sizeof *fresh);
	*fresh = (struct inode){
		.entry = *entry, .tree = entry->space->number, .size = entry->type == ENTRY_FOLDER ? 0 : NONE};
	pthread_mutex_lock(&inodes->lock);
	struct inode *inode = *(struct inode **)must_alloc(tsearch(fresh, &inodes->index, by_path));
	inode->lookups++;
	pthread_mutex_unlock(&inodes->lock);
	if (inode != fresh)
		destroy(fresh);
	return inode;
}

void inode_hold(struct inodes *inodes, struct inode *inode)
{
	pthread_mutex_lock(&inodes->lock);
	inode->lookups++;
	pthread_mutex_unlock(&inodes->lock);
}

void inode_forget(struct inodes *inodes, struct inode *inode, uint64_t lookups)
{
	pthread_mutex_lock(&inodes->lock);
	inode->lookups -= lookups;
	if (!inode->lookups) {
		tdelete(inode, &inodes->index, by_path);
		destroy(inode);
	}
	pthread_mutex_unlock(&inodes->lock);
}

int64_t inode_size(struct inode *inode)
{
	if (inode->size != NONE)
		return inode->size;
	int64_t size = file_measure(&inode->entry);
	if (size >= 0 && !file_is_live(&inode->entry))
		inode->size = size;
	if (size >= 0)
		inode->was_measured = true;
	return size;
}

void inodes_free(struct inodes *inodes)
{
	tdestroy(inodes->index, destroy);
}

uint64_t inode_number(const char *folder, const char *name)
{
	char path[2 * PATH_MAX];
	snprintf(path, sizeof path, "%s%s%s", folder, *folder && name ? "/" : "", name ?: "");
	uint64_t hash = checksum(path, strlen(path));
	/* Some tools hold the number in a signed integer, and readdir takes 0 for a deleted entry. */
	return hash >> 2 | 1;
}
