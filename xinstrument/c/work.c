/* Tells size.h what each node does. */
#include <fnmatch.h>
#include <stdlib.h>

#include "xinstrument/c/source.h"
#include "xinstrument/common/size.h"

enum { INLINED_WORK = 2, ARITHMETIC_WORK = 15, ALLOCATION_WORK = 50, GENERIC_WORK = 20 };

/* Functions that loop over their arguments. */
static const char sweepers[] =
	"@(?(stable_|partial_)sort|for_each*|transform_reduce|accumulate|partial_sum|inner_product|"
	"parallel_*|forall|qsort)";

/* Headers whose functions are over in a few nanoseconds. */
static const char arithmetic_headers[] = "*/@(*math*|string?(s).h|ctype.h|errno.h|*intrin.h)";

static bool is(const char *pattern, const struct word *name)
{
	return !fnmatch(pattern, word_text(name), FNM_EXTMATCH);
}

static const struct syntax_node *unwrapped(const struct syntax_node *node)
{
	while (node && (node->kind == CXCursor_UnexposedExpr || node->kind == CXCursor_ParenExpr) && node->child)
		node = node->child;
	return node;
}

/* In a template a call may have only candidates, of which this takes the first. */
CXCursor call_callee(const struct syntax_node *call)
{
	CXCursor callee = clang_getCursorReferenced(call->cursor);
	if (!cursor_is_function(callee) && call->child && call->child->kind == CXCursor_DeclRefExpr)
		callee = clang_getCursorReferenced(call->child->cursor);
	return callee.kind == CXCursor_OverloadedDeclRef ? clang_getOverloadedDecl(callee, 0) : callee;
}

static bool never_returns(const struct syntax_node *call)
{
	CXCursor callee = call_callee(call);
	return is("@(?(MPI_)[aA]bort|?(_)exit|__assert_fail)", cursor_name(callee)) ||
	       (clang_Cursor_hasAttrs(callee) && declaration_says(callee, "oreturn"));
}

bool node_is_dead_end(const struct syntax_node *node)
{
	if (node->kind == CXCursor_CompoundStmt)
		return node->arm && node->last_child && node_is_dead_end(unwrapped(node->last_child));
	return node->kind == CXCursor_CXXThrowExpr || (node->kind == CXCursor_CallExpr && never_returns(node));
}

static bool is_constant(const struct syntax_node *node, int64_t *value)
{
	CXEvalResult result = node && clang_isExpression(node->kind) ? clang_Cursor_Evaluate(node->cursor) : NULL;
	if (!result)
		return false;
	bool found = clang_EvalResult_getKind(result) == CXEval_Int;
	*value = found ? clang_EvalResult_getAsLongLong(result) : 0;
	clang_EvalResult_dispose(result);
	return found;
}

bool node_is_zero(const struct syntax_node *node)
{
	int64_t value;
	return is_constant(node, &value) && !value;
}

static CXType type_of(const struct syntax_node *node)
{
	return clang_getCanonicalType(clang_getCursorType(node->cursor));
}

/* Of `for (i = FROM; i < TO; i++)`. A template's parameter is mostly a number of dimensions, or the like. */
static int64_t counted_turns(const struct syntax_node *start, const struct syntax_node *condition)
{
	const struct syntax_node *bound = condition->kind == CXCursor_BinaryOperator ? condition->last_child : NULL;
	if (bound && clang_getCursorReferenced(unwrapped(bound)->cursor).kind == CXCursor_NonTypeTemplateParameter)
		return TURNS_FEW;
	if (start->kind == CXCursor_DeclStmt)
		start = start->child;
	int64_t from, to, turns;
	if (!start || !is_constant(start->last_child, &from) || !is_constant(bound, &to) ||
	    __builtin_sub_overflow(GREATER(from, to), LESSER(from, to), &turns))
		return TURNS_MANY;
	return GREATER(turns, 1);
}

int64_t loop_turns(const struct syntax_node *loop)
{
	const struct syntax_node *step = loop->last_child ? loop->last_child->previous : NULL;
	if (loop->kind == CXCursor_CXXForRangeStmt)
		return step ? GREATER(clang_getArraySize(type_of(step)), TURNS_MANY) : TURNS_MANY;
	bool follows_links = step && step->kind == CXCursor_BinaryOperator && type_of(step).kind == CXType_Pointer;
	if (loop->kind != CXCursor_ForStmt || !step || follows_links)
		return TURNS_FEW;
	if (step->kind != CXCursor_UnaryOperator || !step->previous || !step->previous->previous)
		return TURNS_MANY;
	return counted_turns(loop->child, step->previous);
}

/* That of a template, since whether an instance has one depends on the rest of the file. */
static CXCursor definition_of(CXCursor function)
{
	for (CXCursor pattern; cursor_is_function(pattern = clang_getSpecializedCursorTemplate(function));)
		function = pattern;
	return clang_getCursorDefinition(function);
}

static bool is_arithmetic(CXCursor function)
{
	CXFile file;
	clang_getExpansionLocation(clang_getCursorLocation(function), &file, NULL, NULL, NULL);
	return is("@(__builtin_*|__atomic_*|__sync_*|?(l)abs)", cursor_name(function)) ||
	       (clang_Location_isInSystemHeader(clang_getCursorLocation(function)) &&
		is(arithmetic_headers, word_of_clang(clang_getFileName(file))));
}

static void weigh_call(struct c_unit *whole, const struct syntax_node *call)
{
	CXCursor callee = call_callee(call), definition = definition_of(callee);
	const struct word *name = cursor_name(callee);
	struct c_source *home = NULL;
	bool is_known = cursor_is_function(definition) && !clang_Cursor_isDynamicCall(call->cursor);
	const struct word *key = is_known ? function_key(whole, definition, &home) : NULL;
	if (is(sweepers, name) || (!home && is("@(transform|reduce|generate|fill|copy)", name)))
		construct_add_sweep(call->around);
	else if (home && !clang_CXXMethod_isDefaulted(callee))
		construct_add_call(call->around, key);
	else if (is_known || clang_CXXMethod_isDefaulted(callee))
		construct_add_work(call->around, INLINED_WORK);
	else if (!cursor_is_function(callee))
		construct_add_work(call->around, GENERIC_WORK);
	else if (is_arithmetic(callee))
		construct_add_work(call->around, ARITHMETIC_WORK);
	else
		construct_add_call(call->around, name);
}

void node_weigh(struct c_source *source, const struct syntax_node *node)
{
	switch (node->kind) {
	case CXCursor_CallExpr:
		weigh_call(source->whole, node);
		break;
	case CXCursor_CXXNewExpr:
	case CXCursor_CXXDeleteExpr:
		construct_add_work(node->around, ALLOCATION_WORK);
		break;
	case CXCursor_BinaryOperator:
	case CXCursor_CompoundAssignOperator:
	case CXCursor_UnaryOperator:
	case CXCursor_ConditionalOperator:
	case CXCursor_ArraySubscriptExpr:
		construct_add_work(node->around, 1);
		break;
	default:
		break;
	}
}
