#include "monitor/base/secrets.h"

#include <ctype.h>
#include <fnmatch.h>

#include "monitor/base/buffer.h"
#include "monitor/base/word.h"

#define MASK "***"
#define BLANKS " \t\n"

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH | FNM_CASEFOLD);
}

static bool is_in_name(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '-';
}

/* The short words must end a part of the name, which spares --keyframes and --passes. */
static bool looks_secret(const char *name)
{
	return matches("*@(secret|passw|passphrase|credential|authorization|cookie)*", name) ||
	       matches("*@(key|token)?([-_0-9]*)", name) || matches("?(*[-_])@(pass|pw|auth|pat|jwt)?([-_]*)", name) ||
	       matches("*[-_]pwd", name);
}

static bool is_bare_name(const char *word)
{
	while (is_in_name(*word))
		word++;
	return !*word;
}

/* Open MPI's `-x NAME` has no value. */
static bool is_value_of_secret(const char **words, size_t at)
{
	if (!at || !is_bare_name(words[at - 1]) || !looks_secret(words[at - 1]))
		return false;
	return *words[at - 1] == '-' || (at > 1 && matches("-?(-)@(?(g)env|?(g|prte|pmix)mca|var|v)", words[at - 2]));
}

/* A value may hold anything, so the rest of the word goes with it. */
static const char *mask_within(const char *word)
{
	for (const char *name = word, *c = word; *c; c++) {
		const char *colon = starts_with(c, "://") ? c + 3 + strcspn(c + 3, ":/") : "";
		if (*colon == ':' && strchr(colon, '@'))
			return word_format("%.*s:" MASK "%s", (int)(colon - word), word,
					   mask_within(strrchr(colon, '@')))
				->text;
		bool assigns = *c == '=' || *c == ':' || (*c == ' ' && *name == '-') || starts_with(c, "\":");
		if (assigns && c > name && c[1] && looks_secret(word_intern(name, (size_t)(c - name))->text))
			return word_format("%.*s" MASK, (int)(c + 1 - word), word)->text;
		name = is_in_name(*c) ? name : c + 1;
	}
	return word;
}

static size_t shell_word_length(const char *text)
{
	const char *c = text;
	for (char quote = 0; *c && (quote || !strchr(BLANKS, *c)); c++) {
		if (*c == '\\' && c[1] && quote != '\'')
			c++;
		else if (quote ? *c == quote : *c == '"' || *c == '\'')
			quote = (char)(quote ? 0 : *c);
	}
	return (size_t)(c - text);
}

static const char *masked(const char **words, size_t at)
{
	return is_value_of_secret(words, at) ? MASK : mask_within(words[at]);
}

static const char *mask_script(const char *script)
{
	struct buffer words = {0}, result = {0};
	for (const char *rest = script; *rest;) {
		size_t blanks = strspn(rest, BLANKS), length = shell_word_length(rest + blanks);
		*BUFFER_PUSH(&words, const char *) = length ? word_intern(rest + blanks, length)->text : "";
		buffer_print(&result, "%.*s%s", (int)blanks, rest,
			     masked(BUFFER_ITEMS(&words, const char *), BUFFER_COUNT(&words, const char *) - 1));
		rest += blanks + length;
	}
	buffer_free(&words);
	return result.length ? word_take(&result)->text : script;
}

/* From the end, since each word is judged by those before it. */
void secrets_mask(const char **words, size_t count)
{
	while (count--)
		words[count] = count && matches("-?([elux])c", words[count - 1]) ? mask_script(words[count])
										 : masked(words, count);
}
