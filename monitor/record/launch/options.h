/* The options of `aimsfs record`. */
#pragma once

#include <stdint.h>

/* Returns the place of the command in argv. An option for the monitor goes into the environment, as AIMSFS_ and its
 * name in capitals: --max-size as AIMSFS_MAX_SIZE. Exits after --help and after a wrong call. */
int options_read(int argc, char **argv, const char **output);
