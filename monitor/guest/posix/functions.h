/* This folder records what a program does with files, and its sleeps, on the threads that have a track.
 *
 * The names under which calls are recorded: those that the programmer wrote, not libc's __read_chk or open64. */
#pragma once

#include <stdint.h>

#include "monitor/guest/hooks/hooks.h"

/* clang-format off */
#define FILE_OPERATIONS(X) \
	X(open) X(close) X(read) X(write) X(flush) X(seek) X(sync) X(stat) X(rename) X(unlink) X(mkdir) X(truncate)

#define POSIX_FUNCTIONS(X) \
	X(open, open) X(openat, open) X(creat, open) X(mkstemp, open) X(opendir, open) X(fopen, open) X(freopen, open) \
	X(close, close) X(closedir, close) X(fclose, close) \
	X(read, read) X(pread, read) X(readv, read) X(preadv, read) \
	X(fread, read) X(fgets, read) X(fgetc, read) X(getline, read) X(fscanf, read) \
	X(write, write) X(pwrite, write) X(writev, write) X(pwritev, write) X(dprintf, write) \
	X(fwrite, write) X(fputs, write) X(puts, write) X(fputc, write) X(fprintf, write) X(printf, write) \
	X(fflush, flush) X(lseek, seek) X(fseek, seek) X(rewind, seek) X(fsetpos, seek) \
	X(fsync, sync) X(fdatasync, sync) X(syncfs, sync) X(sync_file_range, sync) \
	X(stat, stat) X(lstat, stat) X(fstat, stat) X(fstatat, stat) X(statx, stat) X(access, stat) X(faccessat, stat) \
	X(rename, rename) X(renameat, rename) X(unlink, unlink) X(unlinkat, unlink) X(remove, unlink) X(rmdir, unlink) \
	X(mkdir, mkdir) X(mkdirat, mkdir) X(truncate, truncate) X(ftruncate, truncate) \
	X(sleep, none) X(usleep, none) X(nanosleep, none) X(clock_nanosleep, none) X(thrd_sleep, none) \
	X(select, none) X(poll, none)
/* clang-format on */

#define OPERATION_CONSTANT(name) DOES_##name,
enum file_operation { FILE_OPERATIONS(OPERATION_CONSTANT) DOES_none };

#define FUNCTION_CONSTANT(name, operation) POSIX_##name,
enum posix_function { POSIX_FUNCTIONS(FUNCTION_CONSTANT) POSIX_COUNT };

extern const uint8_t posix_operations[POSIX_COUNT];

/* The first of the functions' labels, which those of the operations follow. */
extern uint32_t posix_labels;

extern const struct hook_set plain_hooks, stream_hooks;

/* A symbol's wrapper and its real function go by these names. */
#define POSIX_HOOK(symbol, ...) {#symbol, wrap_##symbol, (void **)&real_##symbol},
