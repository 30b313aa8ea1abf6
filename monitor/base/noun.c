#include "monitor/base/noun.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "monitor/base/buffer.h"
#include "monitor/base/word.h"

enum { NOUN_LENGTH = sizeof NOUN_NODE - 1 };
_Static_assert(sizeof NOUN_RANK == sizeof NOUN_NODE && sizeof NOUN_TASK == sizeof NOUN_NODE, "nouns swap in place");

static bool joins_words(char c)
{
	return isalnum((unsigned char)c) || c == '/' || c == '-' || c == '_';
}

static bool is_node(const char *word)
{
	if (strncmp(word, "node", NOUN_LENGTH) != 0 && strncmp(word, "Node", NOUN_LENGTH) != 0)
		return false;
	return !joins_words(word[NOUN_LENGTH + (word[NOUN_LENGTH] == 's')]);
}

const char *with_noun(const char *noun, const char *text)
{
	char *copy = must_alloc(strdup(text));
	for (char *at = copy; *at; at++) {
		if ((at > copy && joins_words(at[-1])) || !is_node(at))
			continue;
		bool is_capital = *at == 'N';
		for (size_t i = 0; i < NOUN_LENGTH; i++)
			at[i] = (char)(is_capital && i == 0 ? toupper(noun[i]) : noun[i]);
	}
	const struct word *kept = word_of(copy);
	free(copy);
	return kept ? kept->text : "";
}
