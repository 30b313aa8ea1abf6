/* Finds the functions that the sources define, wherever C++ allows one, and names them. */
#include <string.h>

#include "xinstrument/c/source.h"

struct function_search {
	struct c_unit *whole;
	struct syntax_node *site;    /* the node of another function in which the search goes on, or NULL */
	const struct word *variable; /* whose initializer it is in */
};

bool cursor_is_function(CXCursor cursor)
{
	return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
	       cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
	       cursor.kind == CXCursor_ConversionFunction || cursor.kind == CXCursor_FunctionTemplate;
}

bool declaration_says(CXCursor function, const char *text)
{
	if (!cursor_is_function(function))
		return false;
	CXPrintingPolicy policy = clang_getCursorPrintingPolicy(function);
	clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
	CXString head = clang_getCursorPrettyPrinted(function, policy);
	bool found = strstr(clang_getCString(head), text);
	clang_disposeString(head);
	clang_PrintingPolicy_dispose(policy);
	return found;
}

/* Without a template's parameters, which libclang spells in its own way. NULL for what has no name. */
static const struct word *short_name(CXCursor cursor)
{
	const struct word *name = cursor_name(cursor);
	enum CXCursorKind kind = cursor.kind;
	if (kind == CXCursor_FunctionTemplate)
		kind = clang_getTemplateCursorKind(cursor);
	if (name && (kind == CXCursor_Constructor || kind == CXCursor_Destructor))
		return word_intern(name->text, strcspn(name->text, "<"));
	if (kind == CXCursor_ConversionFunction)
		return word_format("operator %s",
				   word_text(word_of_clang(clang_getTypeSpelling(clang_getCursorResultType(cursor)))));
	return name && (cursor_is_function(cursor) || !strchr(name->text, '(')) ? name : NULL;
}

static const struct word *qualified_name(CXCursor cursor)
{
	const struct word *name = short_name(cursor);
	for (CXCursor scope = clang_getCursorSemanticParent(cursor); clang_isDeclaration(scope.kind);
	     scope = clang_getCursorSemanticParent(scope))
		if (short_name(scope))
			name = word_format("%s::%s", short_name(scope)->text, word_text(name));
	return name;
}

const struct word *function_key(struct c_unit *whole, CXCursor function, struct c_source **source)
{
	CXFile file;
	unsigned offset;
	clang_getExpansionLocation(clang_getCursorLocation(function), &file, NULL, NULL, &offset);
	*source = source_of(whole, file);
	return *source ? word_format("%s#%u", (*source)->name, offset) : NULL;
}

static enum CXChildVisitResult search_cursor(CXCursor, CXCursor parent, CXClientData);

/* A coroutine's body lies in a statement that libclang does not name, before much that the compiler adds. */
static enum CXChildVisitResult find_body(CXCursor cursor, CXCursor parent, CXClientData data)
{
	struct syntax_node *found = data;
	if (cursor.kind == CXCursor_UnexposedStmt)
		return CXChildVisit_Recurse;
	if (cursor.kind != CXCursor_CompoundStmt && cursor.kind != CXCursor_CXXTryStmt)
		return CXChildVisit_Continue;
	found->cursor = cursor;
	found->suspends = parent.kind == CXCursor_UnexposedStmt;
	return CXChildVisit_Break;
}

/* Default arguments, captures and a constructor's initializers may hold lambdas. */
static enum CXChildVisitResult search_head(CXCursor cursor, CXCursor parent, CXClientData data)
{
	return clang_isStatement(cursor.kind) ? CXChildVisit_Continue : search_cursor(cursor, parent, data);
}

/* Each function's nodes stay together, so those in it come afterwards. */
static void search_within(struct c_source *source, size_t first)
{
	struct syntax_node *function = BUFFER_ITEMS(&source->nodes, struct syntax_node *)[first];
	size_t end = BUFFER_COUNT(&source->nodes, struct syntax_node *);
	clang_visitChildren(function->cursor, search_head, &(struct function_search){source->whole, function, NULL});
	for (size_t i = first + 1; i < end; i++) {
		struct syntax_node *node = BUFFER_ITEMS(&source->nodes, struct syntax_node *)[i];
		if (node_holds_functions(node))
			search_cursor(node->cursor, node->cursor, &(struct function_search){source->whole, node, NULL});
	}
}

/* libclang may come by a function twice. If it has then another location, its text was read twice. */
static bool is_new(struct known_function *known, CXCursor cursor)
{
	if (!known->node)
		return true;
	if (clang_equalLocations(clang_getCursorLocation(cursor), clang_getCursorLocation(known->node->cursor)))
		return false;
	known->node->is_repeated = true;
	return known->node->first == known->node->last; /* a macro may make many */
}

static void read_function(const struct function_search *search, CXCursor cursor)
{
	struct c_unit *whole = search->whole;
	struct syntax_node body = {.cursor = clang_getNullCursor()};
	clang_visitChildren(cursor, find_body, &body);
	bool has_body = !clang_Cursor_isNull(body.cursor);
	if (whole->standard ? !has_body || clang_CXXMethod_isDefaulted(cursor) : !clang_isCursorDefinition(cursor))
		return;
	struct c_source *source;
	const struct word *key = function_key(whole, cursor, &source);
	struct known_function *known = map_get(&whole->functions, &key);
	if (!is_new(known, cursor))
		return;
	size_t first = BUFFER_COUNT(&source->nodes, struct syntax_node *);
	struct syntax_node *function = known->node = nodes_read(source, cursor, has_body ? &body.cursor : NULL);
	function->suspends = body.suspends;
	function->site = search->site;
	function->name = cursor.kind == CXCursor_LambdaExpr ? search->variable : qualified_name(cursor);
	if (whole->standard)
		search_within(source, first);
}

/* Inline functions are what headers hold; anything else outside /usr is the program's own work, and would be missed. */
static void note_included(struct c_unit *whole, CXCursor function, CXFile file, unsigned line)
{
	if (function.kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(function) ||
	    clang_Cursor_isFunctionInlined(function) || clang_File_isEqual(file, whole->noted))
		return;
	const char *path = word_text(word_of_clang(clang_getFileName(file)));
	whole->noted = file;
	if (!starts_with(path, "/usr/"))
		buffer_print(&whole->job->notes, "%s:%u: from %s on, functions are left alone: the file is included\n",
			     path, line, word_text(cursor_name(function)));
}

static enum CXChildVisitResult search_cursor(CXCursor cursor, CXCursor parent, CXClientData data)
{
	(void)parent;
	struct function_search search = *(struct function_search *)data;
	if (clang_isPreprocessing(cursor.kind))
		return CXChildVisit_Continue;
	CXFile file;
	unsigned line;
	clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &line, NULL, NULL);
	if (cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_FieldDecl)
		search.variable = search.site ? NULL : qualified_name(cursor);
	if (!source_of(search.whole, file))
		note_included(search.whole, cursor, file, line);
	else if (cursor_is_function(cursor) || cursor.kind == CXCursor_LambdaExpr)
		read_function(&search, cursor);
	else if (search.whole->standard)
		clang_visitChildren(cursor, search_cursor, &search);
	return CXChildVisit_Continue;
}

void functions_read(struct c_unit *whole)
{
	clang_visitChildren(clang_getTranslationUnitCursor(whole->unit), search_cursor,
			    &(struct function_search){.whole = whole});
}
