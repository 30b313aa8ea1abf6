/* The functions whose arguments are all numbers or pointers, so that one kind of wrapper passes on six words for any.
 */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>

#include "monitor/guest/posix/calls.h"
#include "monitor/guest/posix/streams.h"

/* Variadic, as `open` is. */
typedef long libc_function(long, ...);

struct libc_call {
	struct posix_call posix;
	libc_function *real;
	const long *arguments;
	int subject; /* the argument that names the file */
};

/* The stack of a blocked thread is walked without its registers, and the wrapper's frame rests on one. So this has a
 * frame of its own, which saves that one. */
static __attribute__((noinline)) long call_real(const struct libc_call *libc, struct call *call)
{
#ifdef __x86_64__
	__asm__ volatile("" ::: "rbp");
#endif
	const long *a = libc->arguments;
	long result = libc->real(a[0], a[1], a[2], a[3], a[4], a[5]);
	if (call)
		call_return(call);
	return result;
}

static void finish(struct libc_call *libc, struct call *call, bool failed, int64_t bytes)
{
	libc->posix.error = failed ? errno : 0;
	if (call)
		posix_finish(call, &libc->posix, bytes);
}

static long transfers(struct libc_call *libc)
{
	struct call *call = posix_enter_file(&libc->posix, (int)libc->arguments[0]);
	long result = call_real(libc, call);
	bytes_seen(call, (int)libc->arguments[0], posix_operations[libc->posix.function], GREATER(result, 0));
	finish(libc, call, result < 0, GREATER(result, 0));
	return result;
}

static long on_descriptor(struct libc_call *libc)
{
	struct call *call = posix_enter_file(&libc->posix, (int)libc->arguments[libc->subject]);
	long result = call_real(libc, call);
	finish(libc, call, libc->posix.function == POSIX_lseek ? result == -1 : (int)result < 0, NONE);
	return result;
}

/* Before, since another thread may get the number as soon as it is free; and after, since one may have used it. */
static long close_descriptor(struct libc_call *libc, int fd)
{
	struct call *call = posix_enter_file(&libc->posix, fd);
	descriptors_forget((unsigned)fd, (unsigned)fd);
	long result = call_real(libc, call);
	if (!call)
		descriptors_forget((unsigned)fd, (unsigned)fd);
	finish(libc, call, (int)result < 0, NONE);
	return result;
}

static long closes(struct libc_call *libc)
{
	return close_descriptor(libc, (int)libc->arguments[0]);
}

static long closes_folder(struct libc_call *libc)
{
	return close_descriptor(libc, libc->arguments[0] ? dirfd((DIR *)libc->arguments[0]) : -1);
}

static long closes_stream(struct libc_call *libc)
{
	FILE *stream = (FILE *)libc->arguments[0];
	int fd = stream_descriptor(stream);
	if (fd >= 0)
		bytes_seen(this_track, fd, DOES_write, stream_pending(stream));
	return close_descriptor(libc, fd);
}

/* A seek may write what is pending, and read ahead. */
static long on_stream(struct libc_call *libc)
{
	FILE *stream = (FILE *)libc->arguments[0];
	int fd = stream_descriptor(stream);
	if (fd < 0)
		return call_real(libc, NULL);
	int64_t pending = stream_pending(stream);
	const char *read_end = stream->_IO_read_end;
	bool is_idle = libc->posix.function == POSIX_fflush && !pending;
	struct call *call = is_idle ? NULL : posix_enter_file(&libc->posix, fd);
	long result = call_real(libc, call);
	bytes_seen(call, fd, DOES_write, pending - stream_pending(stream));
	if (stream->_IO_read_end != read_end && !pending)
		bytes_seen(call, fd, DOES_read, stream->_IO_read_end - stream->_IO_read_base);
	finish(libc, call, libc->posix.function != POSIX_rewind && (int)result < 0, NONE);
	return result;
}

static bool is_about_path(int error)
{
	static const int errors[] = {ENOENT, EEXIST, EACCES, ENOTDIR, EISDIR, ENOTEMPTY,
				     ELOOP,  EROFS,  EXDEV,  ENOSPC,  EDQUOT};
	for (size_t i = 0; i < COUNT(errors); i++)
		if (errors[i] == error)
			return true;
	return false;
}

/* The path is read only once the kernel has, since the program may have passed a bad pointer. */
static void finish_path(struct libc_call *libc, struct call *call, int folder, bool failed, int opened)
{
	if (opened >= 0)
		descriptors_forget((unsigned)opened, (unsigned)opened);
	if (!call)
		return;
	KEEP_ERRNO;
	const char *path = (const char *)libc->arguments[libc->subject];
	libc->posix.error = failed ? errno : 0;
	if (!path || (failed && !is_about_path(errno)))
		libc->posix.file = NO_FILE;
	else if (opened >= 0)
		libc->posix.file = file_just_opened(opened, folder, path, libc->posix.site);
	else
		libc->posix.file = file_of_path(folder, path, libc->posix.site);
	posix_finish(call, &libc->posix, NONE);
}

static long on_path_in(struct libc_call *libc, int folder)
{
	struct call *call = posix_enter(&libc->posix);
	long result = call_real(libc, call);
	bool opens = posix_operations[libc->posix.function] == DOES_open;
	finish_path(libc, call, folder, (int)result < 0, opens ? (int)result : -1);
	return result;
}

static long on_path(struct libc_call *libc)
{
	return on_path_in(libc, AT_FDCWD);
}

static long on_path_at(struct libc_call *libc)
{
	return on_path_in(libc, (int)libc->arguments[libc->subject - 1]);
}

static long opens_handle(struct libc_call *libc)
{
	if (libc->posix.function == POSIX_freopen) {
		unsigned fd = (unsigned)stream_descriptor((FILE *)libc->arguments[2]);
		descriptors_forget(fd, fd);
	}
	struct call *call = posix_enter(&libc->posix);
	long result = call_real(libc, call);
	int fd = result && libc->posix.function == POSIX_opendir ? dirfd((DIR *)result)
								 : stream_descriptor((FILE *)result);
	finish_path(libc, call, AT_FDCWD, !result, fd);
	return result;
}

static long sleeps(struct libc_call *libc)
{
	struct call *call = posix_enter(&libc->posix);
	long result = call_real(libc, call);
	finish(libc, call, false, NONE);
	return result;
}

/* With no descriptor to watch, select and poll are how some programs sleep. */
static long may_sleep(struct libc_call *libc)
{
	return (int)libc->arguments[libc->subject] == 0 ? sleeps(libc) : call_real(libc, NULL);
}

/* These are not recorded. */
static long replaces(struct libc_call *libc)
{
	long result = call_real(libc, NULL);
	descriptors_forget((unsigned)libc->arguments[1], (unsigned)libc->arguments[1]);
	return result;
}

static long moves(struct libc_call *libc)
{
	long result = call_real(libc, NULL);
	folder_forget();
	return result;
}

static long closes_unrecorded(struct libc_call *libc)
{
	long result = call_real(libc, NULL);
	descriptors_forget(0, DESCRIPTORS);
	return result;
}

/* The symbol, the name that it is recorded under, its handler, and its subject. The 64, _2 and _chk forms come from
 * large offsets and _FORTIFY_SOURCE, and __xstat from before glibc 2.33. */
/* clang-format off */
#define WITH_64(X, symbol, ...) X(symbol, __VA_ARGS__) X(symbol##64, __VA_ARGS__)
#define SYMBOLS(X) \
	WITH_64(X, open, open, on_path, 0) X(__open_2, open, on_path, 0) X(__open64_2, open, on_path, 0) \
	WITH_64(X, openat, openat, on_path_at, 1) X(__openat_2, openat, on_path_at, 1) \
	X(__openat64_2, openat, on_path_at, 1) WITH_64(X, creat, creat, on_path, 0) \
	WITH_64(X, mkstemp, mkstemp, on_path, 0) WITH_64(X, mkostemp, mkstemp, on_path, 0) \
	WITH_64(X, fopen, fopen, opens_handle, 0) WITH_64(X, freopen, freopen, opens_handle, 0) \
	X(opendir, opendir, opens_handle, 0) \
	X(close, close, closes, 0) X(closedir, closedir, closes_folder, 0) X(fclose, fclose, closes_stream, 0) \
	X(read, read, transfers, 0) X(__read_chk, read, transfers, 0) X(readv, readv, transfers, 0) \
	WITH_64(X, pread, pread, transfers, 0) X(__pread_chk, pread, transfers, 0) X(__pread64_chk, pread, transfers, 0) \
	WITH_64(X, preadv, preadv, transfers, 0) X(preadv2, preadv, transfers, 0) X(preadv64v2, preadv, transfers, 0) \
	X(write, write, transfers, 0) X(writev, writev, transfers, 0) WITH_64(X, pwrite, pwrite, transfers, 0) \
	WITH_64(X, pwritev, pwritev, transfers, 0) X(pwritev2, pwritev, transfers, 0) \
	X(pwritev64v2, pwritev, transfers, 0) \
	X(fflush, fflush, on_stream, 0) X(fflush_unlocked, fflush, on_stream, 0) \
	X(fseek, fseek, on_stream, 0) WITH_64(X, fseeko, fseek, on_stream, 0) X(rewind, rewind, on_stream, 0) \
	WITH_64(X, fsetpos, fsetpos, on_stream, 0) WITH_64(X, lseek, lseek, on_descriptor, 0) \
	X(fsync, fsync, on_descriptor, 0) X(fdatasync, fdatasync, on_descriptor, 0) X(syncfs, syncfs, on_descriptor, 0) \
	X(sync_file_range, sync_file_range, on_descriptor, 0) \
	WITH_64(X, stat, stat, on_path, 0) WITH_64(X, __xstat, stat, on_path, 1) \
	WITH_64(X, lstat, lstat, on_path, 0) WITH_64(X, __lxstat, lstat, on_path, 1) \
	WITH_64(X, fstat, fstat, on_descriptor, 0) WITH_64(X, __fxstat, fstat, on_descriptor, 1) \
	WITH_64(X, fstatat, fstatat, on_path_at, 1) WITH_64(X, __fxstatat, fstatat, on_path_at, 2) \
	X(statx, statx, on_path_at, 1) X(access, access, on_path, 0) X(faccessat, faccessat, on_path_at, 1) \
	X(rename, rename, on_path, 0) X(renameat, renameat, on_path_at, 1) X(renameat2, renameat, on_path_at, 1) \
	X(unlink, unlink, on_path, 0) X(unlinkat, unlinkat, on_path_at, 1) X(remove, remove, on_path, 0) \
	X(rmdir, rmdir, on_path, 0) X(mkdir, mkdir, on_path, 0) X(mkdirat, mkdirat, on_path_at, 1) \
	WITH_64(X, truncate, truncate, on_path, 0) WITH_64(X, ftruncate, ftruncate, on_descriptor, 0) \
	X(sleep, sleep, sleeps, 0) X(usleep, usleep, sleeps, 0) X(nanosleep, nanosleep, sleeps, 0) \
	X(clock_nanosleep, clock_nanosleep, sleeps, 0) X(thrd_sleep, thrd_sleep, sleeps, 0) \
	X(select, select, may_sleep, 0) X(poll, poll, may_sleep, 1) \
	X(dup2, close, replaces, 0) X(dup3, close, replaces, 0) X(close_range, close, closes_unrecorded, 0) \
	X(closefrom, close, closes_unrecorded, 0) X(pclose, close, closes_unrecorded, 0) \
	X(fcloseall, close, closes_unrecorded, 0) X(chdir, stat, moves, 0) X(fchdir, stat, moves, 0)
/* clang-format on */

#define WRAPPER(symbol, name, handler, subject) \
	static libc_function *real_##symbol; \
	static long wrap_##symbol(long a, long b, long c, long d, long e, long f) \
	{ \
		return handler(&(struct libc_call){POSIX_CALL(POSIX_##name), real_##symbol, \
						   (long[]){a, b, c, d, e, f}, subject}); \
	}
SYMBOLS(WRAPPER) // NOLINT(bugprone-reserved-identifier)

static const struct hook hooks[] = {SYMBOLS(POSIX_HOOK)};
const struct hook_set plain_hooks = {HOOK_EXPORTS_LATE, libc_marks, hooks, COUNT(hooks)};
