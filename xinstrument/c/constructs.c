#include <string.h>

#include "xinstrument/c/source.h"
#include "xinstrument/common/calls.h"

/* What holds where a node lies. */
struct context {
	struct construct *around;
	const char *obstacle; /* to all that lies here */
	int nest;	      /* loops, from here inward, that a pragma takes with the one around them */
};

static const char in_macro[] = "it lies inside a macro or an included file";

static bool is_do_while_zero(const struct syntax_node *node)
{
	if (node->kind != CXCursor_DoStmt || !node->last_child || !clang_isExpression(node->last_child->kind))
		return false;
	CXEvalResult value = clang_Cursor_Evaluate(node->last_child->cursor);
	bool zero = value && clang_EvalResult_getKind(value) == CXEval_Int && !clang_EvalResult_getAsLongLong(value);
	clang_EvalResult_dispose(value);
	return zero;
}

/* Whether a node may run more or less often than its parent. */
static bool runs_on_condition(const struct syntax_node *node)
{
	const struct syntax_node *parent = node->parent;
	if (node_is_loop(parent))
		return !is_do_while_zero(parent);
	return node->previous && (parent->kind == CXCursor_IfStmt || parent->kind == CXCursor_SwitchStmt ||
				  parent->kind == CXCursor_ConditionalOperator);
}

/* What probes for the node go around: itself, or the use of a macro that runs it exactly once. NULL for neither. */
static struct syntax_node *host_of(const struct c_source *source, struct syntax_node *node)
{
	while (!node_stands_apart(source, node)) {
		struct syntax_node *parent = node->parent;
		if (node->first == NO_PIECE || !parent->parent || parent->first != parent->last ||
		    runs_on_condition(node))
			return NULL;
		node = parent;
	}
	if (node_is_statement(node))
		return node->kind == CXCursor_DeclStmt || node_is_label(node) ? NULL : node;
	return clang_isExpression(node->kind) ? node : NULL;
}

static struct construct *construct_add(struct c_source *source, const struct syntax_node *node,
				       struct construct *parent, enum construct_kind kind, const char *label)
{
	const struct syntax_node *placed = node;
	while (placed->first == NO_PIECE && placed->parent)
		placed = placed->parent;
	const struct word *path;
	unsigned begin = 0, end = 0;
	if (placed->first != NO_PIECE) {
		begin = piece_at(source, placed->first)->begin;
		end = piece_at(source, placed->last)->end;
	}
	int line = source_line(source, begin, &path);
	struct construct *construct = outline_add(&source->job->outline, parent, kind, label, word_text(path), line);
	construct->last_line = GREATER(line, source_line(source, end, NULL));
	return construct;
}

static const char *obstacle_at(struct c_source *source, const struct syntax_node *host, const struct context *context)
{
	if (!host)
		return in_macro;
	if (context->obstacle)
		return context->obstacle;
	if (context->nest)
		return "a pragma takes it and the loop around it as one";
	if (node_is_statement(host) && statement_end_is_hidden(source, host))
		return "a macro hides where it ends";
	if (node_is_statement(host) && statement_preamble(source, host).first == NO_PIECE)
		return "it begins and ends in different arms of an #if";
	return NULL;
}

/* A macro stands for the first construct in it. Conditionals in macros, as in assert, are not the program's own. */
static void add_inner(struct c_source *source, struct syntax_node *node, struct context *context,
		      enum construct_kind kind, const char *label)
{
	struct syntax_node *host = host_of(source, node);
	bool is_whole_macro = node->first == node->last && node->first != NO_PIECE;
	if ((host && host->construct) || (kind == CONSTRUCT_IF && is_whole_macro && host != node))
		return;
	for (const struct syntax_node *outer = node; !host && outer && outer->first == node->first;
	     outer = outer->parent)
		if (outer->construct && outer->first == outer->last)
			return;
	struct construct *construct = construct_add(source, node, context->around, kind, label);
	construct_block(construct, obstacle_at(source, host, context));
	if (host && clang_isExpression(host->kind) && node_contains(host, CXCursor_CompoundLiteralExpr))
		construct_block(construct, "a block around it would cut short the life of a compound literal");
	if (host) {
		host->construct = construct;
		for (struct syntax_node *inner = node; inner != host->parent; inner = inner->parent)
			inner->around = construct;
	}
	node->around = context->around = construct;
}

static void add_call(struct c_source *source, struct syntax_node *call, struct context *context)
{
	const char *name = word_text(cursor_name(call->cursor));
	enum construct_kind kind = libc_call_is_io(name) ? CONSTRUCT_IO : library_call_kind(name);
	const char *buffers = source->job->selection->without_buffers ? NULL : call_buffers_text(call);
	struct syntax_node *host = buffers || kind == CONSTRUCT_COMM ? host_of(source, call) : NULL;
	if (host && !host->hosts_call && !obstacle_at(source, host, context) &&
	    (host->first != host->last || !node_contains(host, CXCursor_CompoundLiteralExpr)))
		host->buffers = buffers;
	if (host)
		host->hosts_call = true;
	if (kind != CONSTRUCT_KINDS)
		add_inner(source, call, context, kind, name);
}

static bool continues_chain(const struct syntax_node *node)
{
	return node->parent->kind == CXCursor_IfStmt && node->previous && node->previous->previous;
}

static void find_in(struct c_source *source, struct syntax_node *node, struct context context)
{
	node->around = context.around;
	bool is_loop = node_is_loop(node) && !is_do_while_zero(node);
	if (is_loop)
		add_inner(source, node, &context, CONSTRUCT_LOOP, "loop");
	else if (node->kind == CXCursor_SwitchStmt || (node->kind == CXCursor_IfStmt && !continues_chain(node)))
		add_inner(source, node, &context, CONSTRUCT_IF, "if");
	else if (node->kind == CXCursor_CallExpr)
		add_call(source, node, &context);
	struct directive directive = {0, 1};
	if (node_is_statement(node))
		directive = statement_preamble(source, node).directive;
	if (directive.traits & DIRECTIVE_SEALS && !context.obstacle)
		context.obstacle = "a pragma allows no call there";
	if (is_loop)
		context.nest = GREATER(context.nest, directive.nest) - 1;
	for (struct syntax_node *child = node->child; child; child = child->next) {
		find_in(source, child, context);
		/* The child may have found that this node, a macro, stands for a construct. */
		context.around = node->around;
	}
}

static bool has_attribute(CXCursor function, const char *name)
{
	if (!clang_Cursor_hasAttrs(function))
		return false;
	CXPrintingPolicy policy = clang_getCursorPrintingPolicy(function);
	clang_PrintingPolicy_setProperty(policy, CXPrintingPolicy_TerseOutput, 1);
	const char *head = word_text(word_of_clang(clang_getCursorPrettyPrinted(function, policy)));
	clang_PrintingPolicy_dispose(policy);
	return strstr(head, word_format("((%s))", name)->text);
}

static const char *routine_obstacle(const struct c_source *source, const struct syntax_node *function)
{
	const struct syntax_node *body = function->child;
	if (!body || function->first == NO_PIECE || body->first == NO_PIECE)
		return "libclang finds no body for it in this file";
	if (piece_at(source, body->first)->type != PIECE_TOKEN || piece_at(source, body->last)->type != PIECE_TOKEN)
		return "its braces come from a macro";
	if (!source->job->for_compiler && piece_at(source, body->first)->branch != piece_at(source, body->last)->branch)
		return "its braces lie in different arms of an #if";
	if (piece_at(source, function->first)->offloaded)
		return "it may run on a device";
	if (has_attribute(function->cursor, "naked") || has_attribute(function->cursor, "no_instrument_function"))
		return "an attribute forbids it";
	return NULL;
}

/* libclang drops a statement that it cannot parse, and with it perhaps a jump. */
static bool has_errors(const struct c_source *source, const struct syntax_node *function)
{
	BUFFER_EACH (&source->errors, unsigned, offset) {
		int piece = piece_holding(source, *offset);
		if (piece >= function->first && piece <= function->last)
			return true;
	}
	return false;
}

static bool defines_malloc(const struct c_source *source)
{
	NODE_EACH (source, node)
		if (!(*node)->parent && cursor_name((*node)->cursor) == word_of("malloc"))
			return true;
	return false;
}

void constructs_find(struct c_source *source)
{
	const char *for_all = defines_malloc(source) ? "its file defines malloc, which the monitor calls" : NULL;
	NODE_EACH (source, item) {
		struct syntax_node *function = *item;
		if (function->parent)
			continue;
		const char *name = word_text(cursor_name(function->cursor));
		function->around = function->construct = construct_add(source, function, NULL, CONSTRUCT_ROUTINE, name);
		construct_block(function->construct, for_all ? for_all : routine_obstacle(source, function));
		struct context context = {function->construct, NULL, 0};
		if (has_errors(source, function))
			context.obstacle = "libclang cannot parse all of its function";
		if (function->child)
			find_in(source, function->child, context);
	}
}
