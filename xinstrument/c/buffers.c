#include <strings.h>

#include "xinstrument/c/source.h"
#include "xinstrument/common/calls.h"

static bool is_integer(const struct syntax_node *node)
{
	enum CXTypeKind type = clang_getCanonicalType(clang_getCursorType(node->cursor)).kind;
	return (type >= CXType_Bool && type <= CXType_Int128) || type == CXType_Enum;
}

static const struct word *variable_of(const struct syntax_node *);

/* `v.data()` and `&v[i]` lie in v. */
static const struct word *container_of_call(const struct syntax_node *call)
{
	const struct syntax_node *callee = call->child;
	if (callee && callee->kind == CXCursor_MemberRefExpr)
		return variable_of(callee->child) ?: cursor_name(callee->cursor);
	return starts_with(word_text(cursor_name(call->cursor)), "operator") ? variable_of(callee) : NULL;
}

/* `&grid->rows[i][0] + n` lies in grid.rows. */
static const struct word *variable_of(const struct syntax_node *node)
{
	if (!node)
		return NULL;
	switch (node->kind) {
	case CXCursor_DeclRefExpr: {
		const struct word *name = cursor_name(node->cursor);
		return name && strncasecmp(name->text, "mpi_", 4) != 0 ? name : NULL;
	}
	case CXCursor_MemberRefExpr: {
		const struct word *whole = variable_of(node->child), *member = cursor_name(node->cursor);
		return whole && member ? word_format("%s.%s", whole->text, member->text) : member ? member : whole;
	}
	case CXCursor_ArraySubscriptExpr:
	case CXCursor_BinaryOperator:
		return variable_of(node->child && is_integer(node->child) ? node->last_child : node->child);
	case CXCursor_CallExpr:
		return container_of_call(node);
	case CXCursor_CXXStaticCastExpr:
	case CXCursor_CXXReinterpretCastExpr:
	case CXCursor_CXXConstCastExpr:
	case CXCursor_UnexposedExpr:
	case CXCursor_ParenExpr:
	case CXCursor_UnaryOperator:
	case CXCursor_CStyleCastExpr:
		return variable_of(node->last_child);
	default:
		return NULL;
	}
}

static const struct word *argument_variable(const struct syntax_node *call, int position)
{
	const struct syntax_node *argument = position == NO_ARGUMENT ? NULL : call->child;
	for (; argument && position >= 0; position--)
		argument = argument->next;
	return variable_of(argument);
}

const char *call_buffers_text(const struct syntax_node *call, const char *name)
{
	struct call_buffers buffers = library_call_buffers(name);
	return buffers_text(argument_variable(call, buffers.sent), argument_variable(call, buffers.received));
}
