/* Files, programs and the scratch folder. */
#pragma once

#include "monitor/base/buffer.h"

/* Appends a file's bytes. A NUL follows them, outside the length. */
int read_whole(const char *path, struct buffer *);
int write_whole(const char *path, const struct buffer *);

/* Puts a file in memory, with all that the descriptor had, in its place. -1 with errno set. */
int keep_stream(int descriptor);

/* The path up to and with its last slash: empty if it has none. Like every text here, it lasts. */
const char *folder_of(const char *path);

/* Absolute and without links, if the file exists. */
const char *real_path(const char *path);

/* A new private folder, ending in a slash. All go when this process ends, however it ends. NULL if it cannot be made.
 */
const char *scratch_folder(void);

/* Likewise, for the copy of a source in `folder`: so deep that no "../" that it includes finds a stranger's file. */
const char *scratch_folder_like(const char *folder);

/* A path for a file that goes likewise: the prefix, and some digits. */
const char *scratch_name(const char *prefix);

/* say(), for each line of a text. */
void say_lines(const struct buffer *);

/* A command line is a buffer of pointers. */
void words_add(struct buffer *words, const char *word);
#define WORDS_ADD(words, ...) buffer_add(words, (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}))

enum { NOT_RUN = 127 };

/* Runs a command line and frees it. Its output and errors are appended to the buffers, or with NULL pass through.
 * Returns its status as a shell would, with the cause set if that is not 0. */
int run(struct buffer *words, struct buffer *output, struct buffer *errors);
