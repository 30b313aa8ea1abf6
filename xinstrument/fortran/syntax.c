/* Tells statements apart. No word is reserved, so the shape decides first, and the keyword only after it. */
#include <ctype.h>
#include <string.h>

#include "xinstrument/fortran/deck.h"

/* The first that a statement begins with holds. */
static const struct keyword {
	const char *text;
	enum verb verb;
} keywords[] = {
	{"INTEGER", VERB_DECLARATION},
	{"REAL", VERB_DECLARATION},
	{"DOUBLEPRECISION", VERB_DECLARATION},
	{"COMPLEX", VERB_DECLARATION},
	{"LOGICAL", VERB_DECLARATION},
	{"DOUBLECOMPLEX", VERB_DECLARATION},
	{"CHARACTER", VERB_DECLARATION},
	{"BYTE", VERB_DECLARATION},
	{"DIMENSION", VERB_DECLARATION},
	{"COMMON", VERB_DECLARATION},
	{"ALLOCATABLE", VERB_DECLARATION},
	{"POINTER", VERB_DECLARATION},
	{"TARGET", VERB_DECLARATION},
	{"RECORD", VERB_DECLARATION},
	{"TYPEIS(", VERB_PLAIN},
	{"CLASSIS(", VERB_PLAIN},
	{"CLASSDEFAULT", VERB_PLAIN},
	{"CLASS", VERB_DECLARATION},
	{"IMPLICIT", VERB_SPECIFICATION},
	{"IMPORT", VERB_SPECIFICATION},
	{"PUBLIC", VERB_SPECIFICATION},
	{"PRIVATE", VERB_SPECIFICATION},
	{"PROTECTED", VERB_SPECIFICATION},
	{"CONTIGUOUS", VERB_SPECIFICATION},
	{"CODIMENSION", VERB_SPECIFICATION},
	{"GENERIC", VERB_SPECIFICATION},
	{"PARAMETER", VERB_SPECIFICATION},
	{"EXTERNAL", VERB_SPECIFICATION},
	{"INTRINSIC", VERB_SPECIFICATION},
	{"SAVE", VERB_SPECIFICATION},
	{"EQUIVALENCE", VERB_SPECIFICATION},
	{"NAMELIST", VERB_SPECIFICATION},
	{"USE", VERB_SPECIFICATION},
	{"INTENT", VERB_SPECIFICATION},
	{"OPTIONAL", VERB_SPECIFICATION},
	{"VOLATILE", VERB_SPECIFICATION},
	{"VALUE", VERB_SPECIFICATION},
	{"AUTOMATIC", VERB_SPECIFICATION},
	{"STATIC", VERB_SPECIFICATION},
	{"PROCEDURE", VERB_SPECIFICATION},
	{"BIND", VERB_SPECIFICATION},
	{"ENUMERATOR", VERB_SPECIFICATION},
	{"ASYNCHRONOUS", VERB_SPECIFICATION},
	{"INTERFACE", VERB_DEFINITION},
	{"ABSTRACTINTERFACE", VERB_DEFINITION},
	{"STRUCTURE", VERB_DEFINITION},
	{"ENUM", VERB_DEFINITION},
	{"TYPE", VERB_DEFINITION},
	{"ENDINTERFACE", VERB_END_DEFINITION},
	{"ENDSTRUCTURE", VERB_END_DEFINITION},
	{"ENDENUM", VERB_END_DEFINITION},
	{"ENDTYPE", VERB_END_DEFINITION},
	{"FORMAT", VERB_ANYWHERE},
	{"DATA", VERB_ANYWHERE},
	{"ENTRY", VERB_ENTRY},
	{"PROGRAM", VERB_PROGRAM},
	{"MODULE", VERB_MODULE},
	{"SUBMODULE", VERB_MODULE},
	{"BLOCKDATA", VERB_BLOCK_DATA},
	{"CONTINUE", VERB_PLAIN},
	{"STOP", VERB_PLAIN},
	{"ERRORSTOP", VERB_PLAIN},
	{"PAUSE", VERB_PLAIN},
	{"ELSE", VERB_PLAIN},
	{"CASE", VERB_PLAIN},
	{"ALLOCATE", VERB_PLAIN},
	{"DEALLOCATE", VERB_PLAIN},
	{"NULLIFY", VERB_PLAIN},
	{"WHERE", VERB_PLAIN},
	{"ENDWHERE", VERB_PLAIN},
	{"FORALL", VERB_PLAIN},
	{"ENDFORALL", VERB_PLAIN},
	{"RANK", VERB_PLAIN},
	{"SYNC", VERB_PLAIN},
	{"EVENT", VERB_PLAIN},
	{"LOCK", VERB_PLAIN},
	{"UNLOCK", VERB_PLAIN},
	{"FORMTEAM", VERB_PLAIN},
	{"FAILIMAGE", VERB_PLAIN},
	{"DO", VERB_DO},
	{"ENDDO", VERB_END_DO},
	{"SELECT", VERB_BLOCK_IF},
	{"BLOCK", VERB_BLOCK},
	{"ASSOCIATE", VERB_BLOCK},
	{"CRITICAL", VERB_BLOCK},
	{"CHANGETEAM", VERB_BLOCK},
	{"ENDIF", VERB_END_BLOCK},
	{"ENDSELECT", VERB_END_BLOCK},
	{"ENDBLOCK", VERB_END_BLOCK},
	{"ENDASSOCIATE", VERB_END_BLOCK},
	{"ENDCRITICAL", VERB_END_BLOCK},
	{"ENDTEAM", VERB_END_BLOCK},
	{"IF", VERB_LOGICAL_IF},
	{"GOTO", VERB_GOTO},
	{"ASSIGN", VERB_ASSIGN},
	{"CALL", VERB_CALL},
	{"READ", VERB_IO},
	{"WRITE", VERB_IO},
	{"PRINT", VERB_IO},
	{"OPEN", VERB_IO},
	{"CLOSE", VERB_IO},
	{"INQUIRE", VERB_IO},
	{"REWIND", VERB_IO},
	{"BACKSPACE", VERB_IO},
	{"ENDFILE", VERB_IO},
	{"FLUSH", VERB_IO},
	{"WAIT", VERB_IO},
	{"RETURN", VERB_RETURN},
	{"EXIT", VERB_EXIT},
	{"CYCLE", VERB_EXIT},
	{"ENDPROGRAM", VERB_END},
	{"ENDSUBROUTINE", VERB_END},
	{"ENDFUNCTION", VERB_END},
	{"ENDPROCEDURE", VERB_END},
	{"ENDMODULE", VERB_END},
	{"ENDSUBMODULE", VERB_END},
	{"CONTAINS", VERB_END},
};

static const char *after(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

const char *name_end(const char *text)
{
	if (isalpha((unsigned char)*text))
		while (isalnum((unsigned char)*text) || *text == '_' || *text == '$')
			text++;
	return text;
}

const char *group_end(const char *text)
{
	for (size_t depth = 0; *text; text++) {
		depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
		if (!depth)
			return text + 1;
	}
	return text;
}

const char *item_end(const char *text)
{
	while (*text && *text != ',' && *text != ')')
		text = *text == '(' || *text == '[' ? group_end(text) : text + 1;
	return text;
}

const struct word *name_at(const char *text)
{
	char name[256];
	size_t length = LESSER((size_t)(name_end(text) - text), sizeof name);
	for (size_t i = 0; i < length; i++)
		name[i] = (char)tolower((unsigned char)text[i]);
	return word_intern(name, length);
}

int label_take(const char **text)
{
	int label = 0;
	for (; isdigit((unsigned char)**text); ++*text)
		label = LESSER(label * 10 + **text - '0', LABEL_MAX + 1);
	return label;
}

const char *selector_end(const char *text)
{
	if (*text == '*' && *++text != '(')
		label_take(&text);
	else if (*text == '(')
		text = group_end(text);
	return text;
}

const struct word *construct_name_of(const char *text)
{
	const char *end = name_end(text);
	return end[0] == ':' && end[1] != ':' ? name_at(text) : NULL;
}

/* DO10I=1.5 is one, and DO10I=1,5 and IF(X)Y=1 are not. */
static bool is_assignment(const char *text)
{
	const char *at = name_end(text);
	if (at == text)
		return false;
	while (*at && strchr("([%.", *at))
		at = strchr("([", *at) ? group_end(at) : name_end(at + 1);
	return at[0] == '=' && at[1] != '=' && !*item_end(at);
}

static const struct keyword *keyword_of(const char *text)
{
	for (const struct keyword *keyword = keywords; keyword < keywords + COUNT(keywords); keyword++)
		if (*text == *keyword->text && after(text, keyword->text))
			return keyword;
	return NULL;
}

/* REAL FUNCTIONS(10) declares an array. */
static bool has_function_head(const char *text)
{
	const char *list = selector_end(name_end(text));
	list = *name_end(text) == '(' ? name_end(text) : list;
	return name_end(text) > text && *list == '(' && (list[1] == ')' || isalpha((unsigned char)list[1])) &&
	       *group_end(list) != ',';
}

/* Past one word of those that may precede SUBROUTINE or FUNCTION, or NULL. */
static const char *prefix_end(const char *text)
{
	static const char *const prefixes[] = {"PURE", "IMPURE", "ELEMENTAL", "RECURSIVE", "NON_RECURSIVE"};
	for (size_t i = 0; i < COUNT(prefixes); i++)
		if (after(text, prefixes[i]))
			return after(text, prefixes[i]);
	const struct keyword *type = keyword_of(text);
	return type && (type->verb == VERB_DECLARATION || after(text, "TYPE(")) ? selector_end(after(text, type->text))
										: NULL;
}

/* MODULE SUBROUTINES begins a module, or after CONTAINS a subroutine. */
static struct action routine_head(const char *text, enum unit_position position)
{
	const char *keyword = "", *rest;
	for (const char *at = text; at; at = rest) {
		if ((rest = after(at, "SUBROUTINE")) || (*keyword && (rest = after(at, "PROCEDURE"))) ||
		    ((rest = after(at, "FUNCTION")) && has_function_head(rest)))
			return (struct action){VERB_ROUTINE, keyword, text, rest};
		if (position == AFTER_CONTAINS && (rest = after(at, "MODULE")))
			keyword = "MODULE";
		else
			rest = prefix_end(at);
	}
	return (struct action){VERB_UNKNOWN, "", text, text};
}

static enum verb verb_of_if(const char *rest)
{
	if (*rest != '(')
		return VERB_UNKNOWN;
	const char *then = group_end(rest);
	return !strcmp(then, "THEN")	       ? VERB_BLOCK_IF
	       : isdigit((unsigned char)*then) ? VERB_ARITHMETIC_IF
					       : VERB_LOGICAL_IF;
}

/* TYPE(T) X declares, TYPE T defines, and TYPE *, X prints. */
static enum verb verb_of_type(const char *rest)
{
	if (*rest == '(')
		return VERB_DECLARATION;
	return *rest == '*' || *rest == '\'' || isdigit((unsigned char)*rest) ? VERB_IO : VERB_DEFINITION;
}

struct action action_of(const char *text, enum unit_position position)
{
	if (is_assignment(text))
		return (struct action){VERB_ASSIGNMENT, "", text, text};
	if (!strcmp(text, "END"))
		return (struct action){VERB_END, "END", text, text + strlen(text)};
	struct action action = {VERB_UNKNOWN, "", text, text};
	if (position != WITHIN_UNIT)
		action = routine_head(text, position);
	const char *start = construct_name_of(text) ? name_end(text) + 1 : text;
	const struct keyword *keyword = keyword_of(start);
	if (action.verb == VERB_ROUTINE || !keyword)
		return action;
	action = (struct action){keyword->verb, keyword->text, text, after(start, keyword->text)};
	if (action.verb == VERB_LOGICAL_IF)
		action.verb = verb_of_if(action.rest);
	else if (!strcmp(keyword->text, "TYPE"))
		action.verb = verb_of_type(action.rest);
	return action;
}
