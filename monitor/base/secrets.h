/* Passwords, keys and tokens in a command line, which is kept in a trace that will be handed on. */
#pragma once

#include <stddef.h>

/* Puts *** in place of each value whose name looks like a secret's: NAME=VALUE, NAME: VALUE, --NAME VALUE,
 * -OPTION NAME VALUE, and the password of a URL. That holds within the script after a -c, too. */
void secrets_mask(const char **words, size_t count);
