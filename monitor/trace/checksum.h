/* The one hash of the format: XXH3, 64 bits, seed 0. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t checksum(const void *bytes, size_t length);
