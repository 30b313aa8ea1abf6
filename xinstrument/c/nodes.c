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

/* In C++ a statement and a declaration may come before the condition. */
static void place_in_if(const struct c_source *source, struct syntax_node *node)
{
	const struct syntax_node *previous = node->previous;
	if (previous && (previous->is_condition || previous->arm))
		node->arm = previous->arm ? ELSE_ARM : THEN_ARM;
	else if (clang_isExpression(node->kind))
		node->is_condition = previous || node->first == NO_PIECE || node->first == node->parent->first ||
				     !piece_is(source, piece_beside(source, node->last, 1), ";");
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
	if (parent && parent->kind == CXCursor_IfStmt)
		place_in_if(source, node);
	if (node->first != NO_PIECE)
		BUFFER_ITEMS(&source->pieces, struct piece)[node->first].starts_node = true;
	*BUFFER_PUSH(&source->nodes, struct syntax_node *) = node;
	return node;
}

bool node_holds_functions(const struct syntax_node *node)
{
	return node->parent && (node->kind == CXCursor_LambdaExpr || node->kind == CXCursor_StructDecl ||
				node->kind == CXCursor_ClassDecl || node->kind == CXCursor_UnionDecl);
}

static enum CXChildVisitResult read_node(CXCursor cursor, CXCursor parent, CXClientData data)
{
	const struct visit *visit = data;
	/* A loop with a hint is wrapped in such a statement, which begins at the pragma. */
	if (cursor.kind == CXCursor_UnexposedStmt)
		return CXChildVisit_Recurse;
	/* The variable of a condition comes once more, in a statement. */
	if (cursor.kind == CXCursor_VarDecl && parent.kind == CXCursor_IfStmt)
		return CXChildVisit_Continue;
	struct syntax_node *node = node_add(visit->source, visit->parent, cursor);
	if (!node_holds_functions(node))
		clang_visitChildren(cursor, read_node, &(struct visit){visit->source, node});
	return CXChildVisit_Continue;
}

struct syntax_node *nodes_read(struct c_source *source, CXCursor function, const CXCursor *body)
{
	struct syntax_node *node = node_add(source, NULL, function);
	if (body)
		read_node(*body, function, &(struct visit){source, node});
	return node;
}

const struct syntax_node *function_block(const struct syntax_node *function)
{
	const struct syntax_node *body = function->child;
	return body && body->kind == CXCursor_CXXTryStmt ? body->child : body;
}

bool node_is_loop(const struct syntax_node *node)
{
	return node->kind == CXCursor_ForStmt || node->kind == CXCursor_CXXForRangeStmt ||
	       node->kind == CXCursor_WhileStmt || node->kind == CXCursor_DoStmt;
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
	       (node_is_loop(node) && node->kind != CXCursor_DoStmt);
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
		return node->arm;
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
	return !previous || node->arm != ELSE_ARM ||
	       piece_beside(source, node->first, -1) > statement_last(source, previous);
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
	       node->kind != CXCursor_DeclStmt && node->kind != CXCursor_CXXTryStmt;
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
