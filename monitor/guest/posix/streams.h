/* What a stream's buffer holds. These members of FILE are part of glibc's binary interface, since its macros use them.
 */
#pragma once

#include <stdint.h>
#include <stdio.h>

/* -1 for none, as for a stream in memory. Unlike fileno, it leaves errno alone. */
static inline int stream_descriptor(const FILE *stream)
{
	enum { IS_FILE = 0x2000 };
	return stream && stream->_flags & IS_FILE ? stream->_fileno : -1;
}

static inline int64_t stream_pending(const FILE *stream)
{
	return stream->_IO_write_ptr - stream->_IO_write_base;
}

static inline int64_t stream_unread(const FILE *stream)
{
	return stream->_IO_read_end - stream->_IO_read_ptr;
}
