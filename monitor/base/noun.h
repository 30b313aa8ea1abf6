/* Sentences are written with the word "node", and printed with the user's own word for a process. */
#pragma once

#define NOUN_NODE "node"
#define NOUN_RANK "rank"
#define NOUN_TASK "task"

/* The text with one of those nouns for each "node", also in the plural and with a capital. A path or key, such as
 * nodes/3 or missing-nodes, stays. Give it formats, and no text that holds names from a trace. It lasts for ever. */
__attribute__((format_arg(2))) const char *with_noun(const char *noun, const char *text);
