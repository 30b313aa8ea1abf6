/* The identifier of something that a program can make without end: a communicator, a window, a file.
 *
 * It is used like a word: equal texts give the same pointer, NULL is none, and any thread may call. But c1000:rows and
 * c1001:rows take no memory of their own. The pointer leads nowhere, and holds the numbers and their pattern's index.
 */
#pragma once

#include "monitor/base/word.h"

struct ident;

enum { IDENT_ROOM = 1024 }; /* for the text or the token of one that is not a plain word */

const struct ident *ident_intern(const char *text, size_t length);
const struct ident *ident_of(const char *text);
const struct ident *ident_of_token(const char *token, size_t length);
const struct ident *ident_of_word(const struct word *);

/* The text or the token, and "-" for none. It lies in `room`, or lasts for ever. */
const char *ident_text(const struct ident *, char room[IDENT_ROOM]);
const char *ident_token(const struct ident *, char room[IDENT_ROOM]);

/* The same, good until the end of the enclosing block. */
#define IDENT_TEXT(ident) ident_text(ident, (char[IDENT_ROOM]){0})
#define IDENT_TOKEN(ident) ident_token(ident, (char[IDENT_ROOM]){0})

/* This takes memory for ever, so it is for the few that a reader picks out. */
const struct word *ident_word(const struct ident *);

/* Orders by text, with none first. */
int ident_compare(const struct ident *, const struct ident *);

/* One without long numbers, such as `world` or c3, is a word under another type. Hot paths may use that. */
static inline bool ident_is_plain(const struct ident *ident)
{
	return !((uintptr_t)ident & 1);
}

static inline const struct word *ident_plain_word(const struct ident *ident)
{
	return (const struct word *)ident;
}
