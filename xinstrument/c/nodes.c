
#include "xinstrument/c/source.h"

struct visit {
	struct c_source *source;
	struct syntax_node *parent;
};

static void locate(const struct c_source *source, struct syntax_node *node)
{
	CXSourceRange extent = clang_getCursorExtent(node->cursor);
	CXFile first_file, last_file;
	unsigned begin, end, end_of_expansion;
	clang_getExpansionLocation(clang_getRangeStart(extent), &first_file, NULL, NULL, &begin);
	clang_getExpansionLocation(clang_getRangeEnd(extent), &last_file, NULL, NULL, &end_of_expansion);
	CXFile argument_file;
	clang_getFileLocation(clang_getRangeEnd(extent), &argument_file, NULL, NULL, &end);
	node->first = node->last = NO_PIECE;
	if (!clang_File_isEqual(first_file, source->file) || !clang_File_isEqual(last_file, source->file) || !end)
		return;
	/* An end inside a macro's argument is reported as the macro's beginning. */
	node->first = piece_holding(source, begin);
	node->last = piece_holding(source, end == end_of_expansion ? end - 1 : end_of_expansion);
	if (node->first == NO_PIECE || node->last < node->first)
		node->first = node->last = NO_PIECE;
}

static struct syntax_node *node_add(struct c_source *source, struct syntax_node *parent, CXCursor cursor)
{
	struct syntax_node *node = allocate(1, sizeof *node);
	*node = (struct syntax_node){.cursor = cursor, .kind = cursor.kind, .parent = parent};
	locate(source, node);
	if (parent) {
		node->depth = parent->depth + 1;
		node->previous = parent->last_child;
		*(parent->child ? &parent->last_child->next : &parent->child) = node;
		parent->last_child = node;
	}
	*BUFFER_PUSH(&source->nodes, struct syntax_node *) = node;
	return node;
}

static enum CXChildVisitResult read_node(CXCursor cursor, CXCursor parent, CXClientData data)
{
	(void)parent;
	const struct visit *visit = data;
	/* A loop with a hint is wrapped in such a statement, which begins at the pragma. */
	if (cursor.kind == CXCursor_UnexposedStmt)
		return CXChildVisit_Recurse;
	if (!visit->parent->parent && cursor.kind != CXCursor_CompoundStmt)
		return CXChildVisit_Continue;
	clang_visitChildren(cursor, read_node,
			    &(struct visit){visit->source, node_add(visit->source, visit->parent, cursor)});
	return CXChildVisit_Continue;
}

/* Inline functions are what headers hold; anything else outside /usr is the program's own work, and would be missed. */
static void note_included(struct c_source *source, CXCursor function, CXFile file, unsigned line)
{
	if (clang_Cursor_isFunctionInlined(function) || clang_File_isEqual(file, source->noted))
		return;
	const char *path = word_text(word_of_clang(clang_getFileName(file)));
	source->noted = file;
	if (!starts_with(path, "/usr/"))
		buffer_print(&source->job->notes, "%s:%u: from %s on, functions are left alone: the file is included\n",
			     path, line, word_text(cursor_name(function)));
}

static enum CXChildVisitResult read_function(CXCursor cursor, CXCursor parent, CXClientData data)
{
	(void)parent;
	struct c_source *source = data;
	if (cursor.kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(cursor))
		return CXChildVisit_Continue;
	CXFile file;
	unsigned line;
	clang_getExpansionLocation(clang_getCursorLocation(cursor), &file, &line, NULL, NULL);
	if (clang_File_isEqual(file, source->file))
		clang_visitChildren(cursor, read_node, &(struct visit){source, node_add(source, NULL, cursor)});
	else
		note_included(source, cursor, file, line);
	return CXChildVisit_Continue;
}

void nodes_read(struct c_source *source)
{
	clang_visitChildren(clang_getTranslationUnitCursor(source->unit), read_function, source);
}

bool node_is_loop(const struct syntax_node *node)
{
	return node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt || node->kind == CXCursor_DoStmt;
}

bool node_is_label(const struct syntax_node *node)
{
	return node->kind == CXCursor_LabelStmt || node->kind == CXCursor_CaseStmt ||
	       node->kind == CXCursor_DefaultStmt;
}

/* Such a statement ends where its last child does. */
static bool ends_in_statement(const struct syntax_node *node)
{
	return node_is_label(node) || node->kind == CXCursor_IfStmt || node->kind == CXCursor_SwitchStmt ||
	       node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt;
}

/* The last in ({ }) does, behind any labels. */
static bool gives_value(const struct syntax_node *node)
{
	while (!node->next && node->parent->kind == CXCursor_LabelStmt)
		node = node->parent;
	return !node->next && node->parent->kind == CXCursor_CompoundStmt &&
	       node->parent->parent->kind == CXCursor_StmtExpr;
}

bool node_is_statement(const struct syntax_node *node)
{
	const struct syntax_node *parent = node->parent;
	if (!parent)
		return false;
	if (clang_isExpression(node->kind) && gives_value(node))
		return false;
	if (parent->kind == CXCursor_CompoundStmt)
		return true;
	if (parent->kind == CXCursor_IfStmt)
		return node->previous;
	if (parent->kind == CXCursor_DoStmt)
		return !node->previous;
	return ends_in_statement(parent) && !node->next;
}

bool node_contains(const struct syntax_node *node, enum CXCursorKind kind)
{
	for (const struct syntax_node *child = node->child; child; child = child->next)
		if (node_contains(child, kind))
			return true;
	return node->kind == kind;
}

static bool begins_apart(const struct c_source *source, const struct syntax_node *node)
{
	const struct syntax_node *parent = node->parent, *previous = node->previous;
	if (!parent || piece_at(source, node->first)->type != PIECE_MACRO)
		return true;
	if (previous && previous->last >= node->first)
		return false;
	if (parent->first == node->first)
		return parent->last != node->last && !previous && begins_apart(source, parent) &&
		       (parent->kind == CXCursor_BinaryOperator || parent->kind == CXCursor_ConditionalOperator);
	/* The macro may begin with the `else`. */
	bool is_else = parent->kind == CXCursor_IfStmt && previous && previous->previous;
	return !is_else || piece_beside(source, node->first, -1) > statement_last(source, previous);
}

static bool ends_apart(const struct c_source *source, const struct syntax_node *node)
{
	if (piece_at(source, node->last)->type != PIECE_MACRO)
		return true;
	for (; node->parent; node = node->parent) {
		const struct syntax_node *parent = node->parent;
		if (node->next && node->next->first != NO_PIECE && node->next->first <= node->last)
			return false;
		if (parent->last != node->last)
			break;
		bool is_operand =
			!node->next && (parent->kind == CXCursor_BinaryOperator || parent->kind == CXCursor_VarDecl ||
					parent->kind == CXCursor_ReturnStmt || parent->kind == CXCursor_CStyleCastExpr);
		if (!ends_in_statement(parent) && !is_operand)
			return false;
	}
	return true;
}

bool node_stands_apart(const struct c_source *source, const struct syntax_node *node)
{
	return node->first != NO_PIECE && begins_apart(source, node) && ends_apart(source, node);
}

/* Whether its own pieces lack its semicolon. */
static bool awaits_semicolon(const struct syntax_node *node)
{
	while (ends_in_statement(node) && node->last_child)
		node = node->last_child;
	return node->kind != CXCursor_CompoundStmt && node->kind != CXCursor_NullStmt &&
	       node->kind != CXCursor_DeclStmt;
}

bool statement_end_is_hidden(const struct c_source *source, const struct syntax_node *node)
{
	return awaits_semicolon(node) && piece_at(source, node->last)->type == PIECE_TOKEN &&
	       !piece_is(source, statement_last(source, node), ";");
}

int statement_last(const struct c_source *source, const struct syntax_node *node)
{
	if (!awaits_semicolon(node))
		return node->last;
	int after = piece_beside(source, node->last, 1);
	return piece_is(source, after, ";") ? after : node->last;
}
