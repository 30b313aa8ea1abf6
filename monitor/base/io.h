/* Reads and writes that do not stop short. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All of the bytes, or false with errno set (to 0 at the end of the file). */
bool read_fully(int fd, void *to, size_t length, uint64_t offset);
bool write_fully(int fd, const void *from, size_t length);
