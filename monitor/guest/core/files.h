/* The files of this process's part. After the first failure it says so once, and nothing more is written. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FILE_NAME_BYTES = 96, FILE_KINDS = 7, WHOLE_PROCESS = -1 };

struct file_name {
	char text[FILE_NAME_BYTES];
};

/* The name of a thread's or a stream's file, or with WHOLE_PROCESS of one that they share. */
struct file_name file_named(int thread, const char *suffix);

void files_start(const char *folder);
void files_forget(void);

/* Nothing more is written, and the files are deleted: they have gone elsewhere. */
void files_discard(void);

const char *files_folder(void);
bool files_exist(void);

/* Whether the part of any process is in that folder. */
bool part_is_in(const char *folder, uint64_t part);

/* Whether `aimsfs record` will gather this folder. */
bool files_at_home(void);

/* Moves the part to another folder of the same file system, which will be gathered. That may be its own. */
bool files_move(const char *folder);

int file_open(const char *folder, const char *name, int flags);
bool file_append(struct file_name, const void *bytes, size_t length);

/* The same, but a full disk leaves the file as it was, and stops nothing. */
enum written { NOT_WRITTEN, WRITTEN, NO_ROOM };
enum written file_append_if_room(struct file_name, const void *bytes, size_t length);

/* Gives a file new bytes at one stroke. A failure says nothing and stops nothing. */
bool file_replace(struct file_name, const void *bytes, size_t length);

/* A descriptor, or -1. */
int file_read_own(struct file_name);
void file_remove(struct file_name);

/* A visitor for files_each. */
bool file_remove_in(const char *name, void *folder);

/* Gives back the blocks that were set aside for a full disk. */
void files_free_spare(void);

/* Nothing more is written, for the reason in errno. */
void files_give_up(void);

/* For any file, also one that could not be opened. A failure says nothing and stops nothing. */
bool file_append_and_close(int fd, const void *bytes, size_t length);

/* A new file of this size, mapped and with its blocks in hand, so that no store can fail. NULL if it cannot be. */
void *file_map(struct file_name, size_t size);
void file_shorten(struct file_name, size_t size);

/* Has a network file system send what was stored through the mapping, as it does at a close. A local one does nothing.
 */
void file_write_back(struct file_name);

/* The number for a stream's files. */
int files_new_stream(void);
int files_streams_made(void);

/* In the order in which a running part must be read. */
extern const struct file_kind {
	const char *suffix;
	enum { FOR_PROCESS, FOR_TRACK, FOR_STREAM, FOR_SEGMENT } owner;
} file_kinds[FILE_KINDS];

/* Calls `visit` with each name that the part may have, in that order. */
bool files_each(bool (*visit)(const char *name, void *), void *context);

/* Whether some thread is in files_each, so that no file should be deleted or written anew. */
bool files_are_being_copied(void);

/* Calls `visit` for each entry of the folder, whosever it is, until that returns false. Safe in a signal handler. */
bool files_list(bool (*visit)(int folder, const char *name, void *), void *context);

/* What the process has read [0] and written [1], as the kernel counts it, through the monitor or under its eyes. */
extern int64_t known_bytes[2];

static inline void count_known_bytes(bool written, int64_t bytes)
{
	if (bytes)
		__atomic_add_fetch(&known_bytes[written], bytes, __ATOMIC_RELAXED);
}

/* False, with errno set, if a file of this size would bring SIGXFSZ. */
bool files_size_allowed(int64_t size);
