/* Reads and writes that do not stop short. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All of the bytes, or false with errno set (to 0 at the end of the file). */
bool read_fully(int fd, void *to, size_t length, uint64_t offset);
bool write_fully(int fd, const void *from, size_t length);

/* 1 if the folder is empty, 0 if not, and -1 with errno set if it cannot be read. */
int folder_is_empty(const char *path);
