#include <string.h>

#include "xinstrument/c/source.h"

struct token_reading {
	struct c_source *source;
	struct buffer skipped; /* pieces for the ranges under a false #if */
	size_t next_skipped, next_expansion;
	struct buffer branches; /* of the open #ifs */
	int branch, branches_seen;
	unsigned previous_end;
	bool in_directive, line_has_token;
	bool in_operator; /* a _Pragma, up to the parenthesis that closes it */
	int parentheses;
};

int piece_count(const struct c_source *source)
{
	return (int)BUFFER_COUNT(&source->pieces, struct piece);
}

const struct piece *piece_at(const struct c_source *source, int index)
{
	return BUFFER_ITEMS(&source->pieces, struct piece) + index;
}

int piece_holding(const struct c_source *source, unsigned offset)
{
	int low = 0, high = piece_count(source);
	while (low < high) {
		int middle = low + (high - low) / 2;
		if (piece_at(source, middle)->begin <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low - 1;
}

/* From a piece's location, since libclang searches all that it has read to find the location of an offset. */
int source_line(const struct c_source *source, unsigned offset, const struct word **path)
{
	int index = piece_holding(source, offset);
	const struct piece *piece = index == NO_PIECE ? NULL : piece_at(source, index);
	const struct word *name = word_of(source->name);
	unsigned line = 1;
	if (piece) {
		CXString file;
		clang_getPresumedLocation(piece->location, &file, &line, NULL);
		name = word_of_clang(file);
	}
	for (unsigned at = piece ? piece->begin : 0; at < offset; at++)
		line += source->text.data[at] == '\n';
	if (path)
		*path = name;
	return (int)line;
}

static bool is_spelled(const struct c_source *source, const struct piece *piece, const char *token)
{
	return piece->end - piece->begin == strlen(token) &&
	       !memcmp(source->text.data + piece->begin, token, strlen(token));
}

bool piece_is(const struct c_source *source, int index, const char *token)
{
	return index != NO_PIECE && piece_at(source, index)->type == PIECE_TOKEN &&
	       is_spelled(source, piece_at(source, index), token);
}

int piece_beside(const struct c_source *source, int index, int step)
{
	for (index += step; index >= 0 && index < piece_count(source); index += step)
		if (piece_at(source, index)->type != PIECE_DIRECTIVE)
			return index;
	return NO_PIECE;
}

const char *directive_named(const struct c_source *source, const struct piece *piece, const char *name)
{
	if (piece->type != PIECE_DIRECTIVE)
		return NULL;
	const char *text = source->text.data + piece->begin + 1;
	text += strspn(text, " \t");
	return starts_with(text, name) ? text + strlen(name) : NULL;
}

static int by_beginning(const void *a, const void *b)
{
	return ORDER(((const struct piece *)a)->begin, ((const struct piece *)b)->begin);
}

static struct piece piece_of_range(CXSourceRange range)
{
	struct piece piece = {.location = clang_getRangeStart(range)};
	clang_getFileLocation(clang_getRangeStart(range), NULL, NULL, NULL, &piece.begin);
	clang_getFileLocation(clang_getRangeEnd(range), NULL, NULL, NULL, &piece.end);
	return piece;
}

/* Of sorted ranges, the one that holds the offset. Offsets are asked for in order. */
static const struct piece *range_holding(const struct buffer *ranges, size_t *next, unsigned offset)
{
	const struct piece *items = BUFFER_ITEMS(ranges, struct piece);
	size_t count = BUFFER_COUNT(ranges, struct piece);
	while (*next < count && items[*next].end <= offset)
		++*next;
	return *next < count && items[*next].begin <= offset ? &items[*next] : NULL;
}

static bool line_ends_between(const char *from, const char *to)
{
	for (bool spliced = false; from < to; from++) {
		if (*from == '\n' && !spliced)
			return true;
		spliced = *from == '\\' || (spliced && *from != '\n');
	}
	return false;
}

static void follow_conditional(struct token_reading *reading, const struct piece *directive)
{
	const struct c_source *source = reading->source;
	if (directive_named(source, directive, "if")) {
		*BUFFER_PUSH(&reading->branches, int) = reading->branch;
		reading->branch = ++reading->branches_seen;
	} else if (directive_named(source, directive, "el")) {
		reading->branch = ++reading->branches_seen;
	} else if (directive_named(source, directive, "endif") && reading->branches.length) {
		reading->branches.length -= sizeof(int);
		reading->branch = BUFFER_ITEMS(&reading->branches, int)[BUFFER_COUNT(&reading->branches, int)];
	}
}

static void read_token(struct token_reading *reading, struct piece token, bool is_comment)
{
	struct c_source *source = reading->source;
	const char *text = source->text.data;
	if (line_ends_between(text + reading->previous_end, text + token.begin))
		reading->in_directive = reading->line_has_token = false;
	reading->previous_end = token.end;
	if (is_comment)
		return;
	struct piece *latest = source->pieces.length ? (struct piece *)piece_at(source, piece_count(source) - 1) : NULL;
	bool starts_directive = !reading->line_has_token && text[token.begin] == '#';
	reading->line_has_token = true;
	if (latest && (reading->in_directive || reading->in_operator || token.begin < latest->end)) {
		if (reading->in_operator)
			reading->in_operator = reading->parentheses +=
				(text[token.begin] == '(') - (text[token.begin] == ')');
		latest->end = GREATER(latest->end, token.end);
		return;
	}
	token.branch = reading->branch;
	token.is_skipped = range_holding(&reading->skipped, &reading->next_skipped, token.begin);
	if (starts_directive) {
		token.type = PIECE_DIRECTIVE;
		reading->in_directive = true;
		follow_conditional(reading, &token);
	} else if (token.is_skipped) {
		return;
	} else if (is_spelled(source, &token, "_Pragma")) {
		token.type = PIECE_DIRECTIVE;
		reading->in_operator = true;
	} else {
		const struct piece *macro = range_holding(&source->expansions, &reading->next_expansion, token.begin);
		token.type = macro ? PIECE_MACRO : PIECE_TOKEN;
		token.end = macro ? macro->end : token.end;
	}
	*BUFFER_PUSH(&source->pieces, struct piece) = token;
}

void pieces_read(struct c_source *source)
{
	struct token_reading reading = {.source = source};
	CXSourceRangeList *skipped = clang_getSkippedRanges(source->whole->unit, source->file);
	for (unsigned i = 0; i < skipped->count; i++)
		*BUFFER_PUSH(&reading.skipped, struct piece) = piece_of_range(skipped->ranges[i]);
	clang_disposeSourceRangeList(skipped);
	BUFFER_SORT(&source->expansions, struct piece, by_beginning);

	CXSourceRange whole =
		clang_getRange(clang_getLocationForOffset(source->whole->unit, source->file, 0),
			       clang_getLocationForOffset(source->whole->unit, source->file, source->text.length));
	CXToken *tokens;
	unsigned count;
	clang_tokenize(source->whole->unit, whole, &tokens, &count);
	for (unsigned i = 0; i < count; i++)
		read_token(&reading, piece_of_range(clang_getTokenExtent(source->whole->unit, tokens[i])),
			   clang_getTokenKind(tokens[i]) == CXToken_Comment);
	clang_disposeTokens(source->whole->unit, tokens, count);
	buffer_free(&reading.skipped);
	buffer_free(&reading.branches);
}
