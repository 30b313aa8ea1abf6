/* Transfers through stdio, whose own reads and writes no hook sees. Most only copy to or from the buffer, in less time
 * than two readings of the clock take: those are counted, and only the ones that reach the kernel are timed. */
#include "monitor/guest/posix/streams.h"

#include <stdarg.h>
#include <unistd.h>

#include "monitor/guest/posix/calls.h"

/* Stands for a size that is known only afterwards. With that much room, the call is expected to stay in the buffer. */
enum { SIZE_UNKNOWN = -1, USUAL_ROOM = 256 };

struct stream_transfer {
	struct posix_call posix;
	FILE *stream;
	bool writes;
	int fd;
	const char *position;
	int64_t held;	   /* what the buffer has, to be written or read */
	struct call *call; /* if it is expected to reach the kernel */
	int64_t start;	   /* if it may all the same */
	uint64_t lines;	   /* of the track, then */
};

ALWAYS_INLINE const char *position_of(const struct stream_transfer *transfer)
{
	return transfer->writes ? transfer->stream->_IO_write_ptr : transfer->stream->_IO_read_ptr;
}

ALWAYS_INLINE int64_t held_by(const struct stream_transfer *transfer)
{
	return transfer->writes ? stream_pending(transfer->stream) : stream_unread(transfer->stream);
}

ALWAYS_INLINE void begin(struct stream_transfer *transfer, int64_t size)
{
	const FILE *stream = transfer->stream;
	transfer->call = NULL;
	transfer->start = 0;
	if (UNLIKELY((transfer->fd = stream_descriptor(stream)) < 0))
		return;
	transfer->position = position_of(transfer);
	transfer->held = held_by(transfer);
	int64_t room = transfer->writes ? stream->_IO_write_end - stream->_IO_write_ptr : transfer->held;
	if (UNLIKELY(room < (size < 0 ? USUAL_ROOM : size))) {
		transfer->call = posix_enter_file(&transfer->posix, transfer->fd);
	} else if (size < 0 && this_track && file_known(transfer->fd) != NO_FILE) {
		transfer->lines = this_track->ordinal + this_track->count;
		transfer->start = clock_ticks();
	}
}

static __attribute__((noinline)) void end_with_line(struct stream_transfer *transfer, int64_t bytes, bool buffered)
{
	struct call *call = transfer->call ?: posix_enter_file(&transfer->posix, transfer->fd);
	int64_t more = held_by(transfer) - transfer->held;
	if (!buffered)
		bytes_seen(call, transfer->fd, transfer->writes ? DOES_write : DOES_read,
			   transfer->writes ? bytes - more : bytes + more);
	if (!call)
		return;
	if (!transfer->call && !buffered && transfer->start && transfer->lines == call->ordinal)
		call->line->time = call->start = transfer->start;
	call_return(call);
	if (buffered)
		call->start = call->line->time = call->end;
	transfer->posix.buffered = buffered;
	posix_finish(call, &transfer->posix, bytes);
}

ALWAYS_INLINE void end(struct stream_transfer *transfer, int64_t bytes)
{
	if (UNLIKELY(transfer->fd < 0))
		return;
	bool buffered = bytes > 0 && position_of(transfer) - transfer->position == bytes;
	if (buffered && !transfer->call) {
		struct live_track *track = this_track;
		struct posix_call posix = transfer->posix;
		posix.file = file_known(transfer->fd);
		if (!track || posix.file == NO_FILE || probe.mode & MODE_PAUSED ||
		    (!track->depth && run_count_buffered(track, &posix, bytes)))
			return;
	}
	end_with_line(transfer, GREATER(bytes, 0), buffered);
}

/* The body of a wrapper. `bytes` may use `result`. */
#define TRANSFER(name, on, writing, size, real_call, bytes) \
	struct stream_transfer transfer; \
	transfer.posix = (struct posix_call)POSIX_CALL(POSIX_##name); \
	transfer.stream = (on); \
	transfer.writes = (writing); \
	begin(&transfer, (int64_t)(size)); \
	typeof(real_call) result = real_call; \
	end(&transfer, (int64_t)(bytes))

#define WRAPPER(symbol, type, parameters, arguments, name, on, writing, size, bytes) \
	static type(*real_##symbol) parameters; \
	static type wrap_##symbol parameters \
	{ \
		TRANSFER(name, on, writing, size, real_##symbol arguments, bytes); \
		return result; \
	}

#define LINE_READ (result ? strlen(result) : 0)

/* clang-format off */
#define WITH_UNLOCKED(X, symbol, ...) X(symbol, __VA_ARGS__) X(symbol##_unlocked, __VA_ARGS__)
#define WITH_UNLOCKED_CHK(X, symbol, ...) X(__##symbol##_chk, __VA_ARGS__) X(__##symbol##_unlocked_chk, __VA_ARGS__)
#define PUTC(X, symbol) X(symbol, int, (int c, FILE *s), (c, s), fputc, s, true, 1, result != EOF)
#define GETC(X, symbol) X(symbol, int, (FILE *s), (s), fgetc, s, false, 1, result != EOF)
#define GETDELIM(X, symbol) \
	X(symbol, ssize_t, (char **p, size_t *n, int c, FILE *s), (p, n, c, s), getline, s, false, SIZE_UNKNOWN, result)
#define FIXED_SYMBOLS(X) \
	WITH_UNLOCKED(X, fwrite, size_t, (const void *p, size_t size, size_t n, FILE *s), (p, size, n, s), \
		      fwrite, s, true, size * n, size * result) \
	WITH_UNLOCKED(X, fread, size_t, (void *p, size_t size, size_t n, FILE *s), (p, size, n, s), \
		      fread, s, false, size * n, size * result) \
	WITH_UNLOCKED_CHK(X, fread, size_t, (void *p, size_t room, size_t size, size_t n, FILE *s), (p, room, size, n, s), \
			  fread, s, false, size * n, size * result) \
	WITH_UNLOCKED(X, fputs, int, (const char *p, FILE *s), (p, s), \
		      fputs, s, true, strlen(p), result < 0 ? 0 : strlen(p)) \
	X(puts, int, (const char *p), (p), puts, stdout, true, strlen(p) + 1, result < 0 ? 0 : strlen(p) + 1) \
	X(putchar, int, (int c), (c), fputc, stdout, true, 1, result != EOF) \
	X(getchar, int, (void), (), fgetc, stdin, false, 1, result != EOF) \
	PUTC(X, fputc) PUTC(X, putc) PUTC(X, _IO_putc) PUTC(X, fputc_unlocked) PUTC(X, putc_unlocked) \
	GETC(X, fgetc) GETC(X, getc) GETC(X, _IO_getc) GETC(X, fgetc_unlocked) GETC(X, getc_unlocked) \
	WITH_UNLOCKED(X, fgets, char *, (char *p, int n, FILE *s), (p, n, s), fgets, s, false, SIZE_UNKNOWN, LINE_READ) \
	WITH_UNLOCKED_CHK(X, fgets, char *, (char *p, size_t room, int n, FILE *s), (p, room, n, s), \
			  fgets, s, false, SIZE_UNKNOWN, LINE_READ) \
	X(getline, ssize_t, (char **p, size_t *n, FILE *s), (p, n, s), getline, s, false, SIZE_UNKNOWN, result) \
	GETDELIM(X, getdelim) GETDELIM(X, __getdelim)
/* clang-format on */

FIXED_SYMBOLS(WRAPPER) // NOLINT(bugprone-reserved-identifier)

/* A function with a format has two symbols. Both wrappers call the one that takes a va_list, so that is hooked first.
 */
#define UNWRAP(...) __VA_ARGS__
#define FORMATTED(symbol, listed, parameters, arguments, body, ...) \
	static int (*real_##listed)(UNWRAP parameters, va_list), (*real_##symbol)(UNWRAP parameters, ...); \
	static int wrap_##listed(UNWRAP parameters, va_list list) \
	{ \
		body(real_##listed(UNWRAP arguments, list), __VA_ARGS__); \
		return result; \
	} \
	static int wrap_##symbol(UNWRAP parameters, ...) \
	{ \
		va_list list; \
		va_start(list, format); \
		body(real_##listed(UNWRAP arguments, list), __VA_ARGS__); \
		va_end(list); \
		return result; \
	}

#define PRINTS(real_call, name, on) TRANSFER(name, on, true, SIZE_UNKNOWN, real_call, result)

#define PRINTS_DIRECTLY(real_call, name, on) \
	struct posix_call posix = POSIX_CALL(POSIX_##name); \
	struct call *call = posix_enter_file(&posix, on); \
	int result = real_call; \
	bytes_seen(call, on, DOES_write, GREATER(result, 0)); \
	if (call) { \
		call_return(call); \
		posix_finish(call, &posix, GREATER(result, 0)); \
	}

/* scanf does not say how much it has read. Near the buffer's end the kernel is asked for the position. */
static int64_t offset_of(const struct stream_transfer *transfer)
{
	KEEP_ERRNO;
	int64_t offset = transfer->call ? lseek(transfer->fd, 0, SEEK_CUR) : NONE;
	return offset < 0 ? NONE : offset - stream_unread(transfer->stream);
}

static int64_t bytes_scanned(const struct stream_transfer *transfer, int64_t offset)
{
	if (transfer->fd < 0)
		return 0;
	if (offset != NONE)
		return offset_of(transfer) - offset;
	int64_t moved = position_of(transfer) - transfer->position;
	return moved >= 0 && moved <= transfer->held
		       ? moved
		       : transfer->held + position_of(transfer) - transfer->stream->_IO_read_base;
}

#define SCANS(real_call, name, on) \
	int64_t offset; \
	TRANSFER(name, on, false, SIZE_UNKNOWN, (offset = offset_of(&transfer), real_call), \
		 bytes_scanned(&transfer, offset))

/* clang-format off */
#define SCANNERS(X, prefix) \
	X(prefix##fscanf, prefix##vfscanf, (FILE *s, const char *format), (s, format), SCANS, fscanf, s) \
	X(prefix##scanf, prefix##vscanf, (const char *format), (format), SCANS, fscanf, stdin)
#define FORMATTED_SYMBOLS(X) \
	X(fprintf, vfprintf, (FILE *s, const char *format), (s, format), PRINTS, fprintf, s) \
	X(__fprintf_chk, __vfprintf_chk, (FILE *s, int flag, const char *format), (s, flag, format), PRINTS, fprintf, s) \
	X(printf, vprintf, (const char *format), (format), PRINTS, printf, stdout) \
	X(__printf_chk, __vprintf_chk, (int flag, const char *format), (flag, format), PRINTS, printf, stdout) \
	X(dprintf, vdprintf, (int fd, const char *format), (fd, format), PRINTS_DIRECTLY, dprintf, fd) \
	X(__dprintf_chk, __vdprintf_chk, (int fd, int flag, const char *format), (fd, flag, format), \
	  PRINTS_DIRECTLY, dprintf, fd) \
	SCANNERS(X, ) SCANNERS(X, __isoc99_) SCANNERS(X, __isoc23_)
/* clang-format on */

FORMATTED_SYMBOLS(FORMATTED) // NOLINT(bugprone-reserved-identifier)

#define BOTH_HOOKS(symbol, listed, ...) POSIX_HOOK(listed) POSIX_HOOK(symbol)
static const struct hook hooks[] = {FIXED_SYMBOLS(POSIX_HOOK) FORMATTED_SYMBOLS(BOTH_HOOKS)};
const struct hook_set stream_hooks = {HOOK_EXPORTS_LATE, libc_marks, hooks, COUNT(hooks)};
