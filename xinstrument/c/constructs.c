#include <limits.h>
#include <string.h>

#include "xinstrument/c/source.h"
#include "xinstrument/common/calls.h"
#include "xinstrument/common/size.h"
#include "xinstrument/common/system.h"

/* What holds where a node lies. */
struct context {
	struct construct *around;
	const char *obstacle; /* to all that lies here */
	int nest;	      /* loops, from here inward, that a pragma takes with the one around them */
	bool is_sealed, is_dead_end;
};

static const char in_macro[] = "it lies inside a macro or an included file";
static const char sealed[] = "a pragma allows no call there";

static bool is_do_while_zero(const struct syntax_node *node)
{
	return node->kind == CXCursor_DoStmt && node_is_zero(node->last_child);
}

/* Whether a node may run more or less often than its parent. */
static bool runs_on_condition(const struct syntax_node *node)
{
	const struct syntax_node *parent = node->parent;
	if (node_is_loop(parent))
		return !is_do_while_zero(parent);
	return node->arm || parent->kind == CXCursor_CXXCatchStmt ||
	       (node->previous &&
		(parent->kind == CXCursor_SwitchStmt || parent->kind == CXCursor_ConditionalOperator));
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
	/* Each file that includes a header may spell it differently, and all must give its probes one text. */
	if (source->is_header)
		path = word_of(real_path(word_text(path)));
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
	if (kind == CONSTRUCT_LOOP)
		construct->turns = loop_turns(node);
	if (host && clang_isExpression(host->kind) && node_contains(host, CXCursor_CompoundLiteralExpr))
		construct_block(construct, "a block around it would cut short the life of a compound literal");
	if (host) {
		host->construct = construct;
		for (struct syntax_node *inner = node; inner != host->parent; inner = inner->parent)
			inner->around = construct;
	}
	node->around = context->around = construct;
}

/* In C++ anything may be called `read`, but only a function of C has no parameters in its USR. */
static bool is_of_c(CXCursor callee)
{
	const char *usr = word_text(word_of_clang(clang_getCursorUSR(callee)));
	return callee.kind == CXCursor_FunctionDecl && !strchr(usr, '#');
}

static void add_call(struct c_source *source, struct syntax_node *call, struct context *context)
{
	CXCursor callee = call_callee(call);
	if (source->whole->standard && !is_of_c(callee))
		return;
	const char *name = word_text(cursor_name(callee));
	enum construct_kind kind = libc_call_is_io(name) ? CONSTRUCT_IO : library_call_kind(name);
	const char *buffers = source->job->selection->without_buffers ? NULL : call_buffers_text(call, name);
	struct syntax_node *host = buffers || kind == CONSTRUCT_COMM ? host_of(source, call) : NULL;
	if (host && !host->hosts_call && !obstacle_at(source, host, context) &&
	    (host->first != host->last || !node_contains(host, CXCursor_CompoundLiteralExpr)))
		host->buffers = buffers;
	if (host)
		host->hosts_call = true;
	if (kind != CONSTRUCT_KINDS)
		add_inner(source, call, context, kind, name);
}

static void find_in(struct c_source *source, struct syntax_node *node, struct context context)
{
	struct construct *outer = node->around = context.around;
	bool is_loop = node_is_loop(node) && !is_do_while_zero(node);
	if (is_loop)
		add_inner(source, node, &context, CONSTRUCT_LOOP, "loop");
	else if (node->kind == CXCursor_SwitchStmt || (node->kind == CXCursor_IfStmt && node->arm != ELSE_ARM))
		add_inner(source, node, &context, CONSTRUCT_IF, "if");
	else if (node->kind == CXCursor_CallExpr)
		add_call(source, node, &context);
	context.is_dead_end = context.is_dead_end || node_is_dead_end(node);
	if (!context.is_dead_end)
		node_weigh(source, node);
	if (is_loop && node->around == outer && loop_turns(node) != TURNS_FEW)
		construct_add_sweep(outer); /* a macro hides it */
	struct directive directive = {0, 1};
	if (node_is_statement(node))
		directive = statement_preamble(source, node).directive;
	node->is_sealed = context.is_sealed |= (directive.traits & DIRECTIVE_SEALS) != 0;
	if (context.is_sealed && !context.obstacle)
		context.obstacle = sealed;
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
	return clang_Cursor_hasAttrs(function) && (declaration_says(function, word_format("((%s))", name)->text) ||
						   declaration_says(function, word_format("::%s]]", name)->text));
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

/* libclang can tell only where it has understood the function. */
static bool may_suspend(const struct c_source *source, const struct syntax_node *function)
{
	for (int i = has_errors(source, function) ? function->first : INT_MAX; i <= function->last; i++)
		if (piece_is(source, i, "co_await") || piece_is(source, i, "co_yield"))
			return true;
	return function->suspends;
}

static const char *text_obstacle(const struct c_source *source, const struct syntax_node *function)
{
	const struct syntax_node *body = function_block(function);
	if (!body || function->first == NO_PIECE || body->first == NO_PIECE)
		return "libclang finds no body for it in this file";
	if (piece_at(source, body->first)->type == PIECE_MACRO || piece_at(source, body->last)->type == PIECE_MACRO)
		return "its braces come from a macro";
	if (function->is_repeated || piece_at(source, body->first)->type == PIECE_DIRECTIVE)
		return "its file is included more than once";
	if (!source->job->for_compiler && piece_at(source, body->first)->branch != piece_at(source, body->last)->branch)
		return "its braces lie in different arms of an #if";
	return NULL;
}

static const char *meaning_obstacle(const struct c_source *source, const struct syntax_node *function)
{
	const struct c_unit *whole = source->whole;
	if (piece_at(source, function->first)->offloaded)
		return "it may run on a device";
	if (function->site && function->site->is_sealed)
		return sealed;
	if (has_attribute(function->cursor, "naked") || has_attribute(function->cursor, "no_instrument_function"))
		return "an attribute forbids it";
	if (may_suspend(source, function))
		return "a coroutine may be suspended, and a region cannot";
	if (whole->standard && !whole->probes_are_constexpr && declaration_says(function->cursor, "constexpr "))
		return "a probe in a constexpr function needs C++14, and gcc or clang 9";
	return NULL;
}

static bool defines_malloc(const struct c_source *source)
{
	NODE_EACH (source, node)
		if ((*node)->name == word_of("malloc"))
			return true;
	return false;
}

/* A statement that uses what libclang could not parse elsewhere is dropped with no message. */
static void find_dropped_loops(struct c_source *source)
{
	for (int i = 0; i < piece_count(source); i++) {
		const struct piece *piece = piece_at(source, i);
		if (!piece->starts_node && piece_is(source, i, "for"))
			source_add_error(source, piece->begin, source_line(source, piece->begin, NULL),
					 "it does not understand this loop");
	}
}

/* libclang does not tell of a template. */
static bool is_inline(CXCursor function)
{
	if (function.kind != CXCursor_FunctionTemplate)
		return function.kind == CXCursor_LambdaExpr || clang_Cursor_isFunctionInlined(function);
	enum CXCursorKind scope = clang_getCursorLexicalParent(function).kind;
	return scope == CXCursor_StructDecl || scope == CXCursor_ClassDecl || scope == CXCursor_ClassTemplate ||
	       declaration_says(function, "inline ");
}

static struct construct *routine_add(struct c_source *source, const struct syntax_node *function)
{
	const struct construct *host =
		function->site && function->site->around ? function->site->around->routine : NULL;
	const struct word *name = function->name;
	if (function->kind == CXCursor_LambdaExpr) {
		const struct word *owner = host ? host->name : name;
		int line = function->first == NO_PIECE
				   ? 0
				   : source_line(source, piece_at(source, function->first)->begin, NULL);
		name = outline_name_apart(&source->job->outline, word_format("%s%slambda@%d", owner ? owner->text : "",
									     owner ? ":" : "", line));
	}
	struct construct *routine = construct_add(source, function, NULL, CONSTRUCT_ROUTINE, word_text(name));
	routine->host = host;
	routine->key = function_key(source->whole, function->cursor, &(struct c_source *){NULL});
	routine->is_main = name == word_of("main");
	routine->is_inline = is_inline(function->cursor);
	routine->in_header = source->is_header;
	construct_add_work(routine, 1);
	return routine;
}

void constructs_find(struct c_source *source)
{
	const char *for_all =
		defines_malloc(source) ? "its file defines malloc, which the monitor calls" : source->obstacle;
	find_dropped_loops(source);
	map_free(&source->job->outline.names); /* a header's names do not depend on what else is included */
	NODE_EACH (source, item) {
		struct syntax_node *function = *item;
		if (function->parent)
			continue;
		function->around = function->construct = routine_add(source, function);
		construct_block(function->construct,
				for_all ?: text_obstacle(source, function) ?: meaning_obstacle(source, function));
		struct context context = {.around = function->construct};
		if (has_errors(source, function))
			context.obstacle = "libclang cannot parse all of its function";
		if (function->child)
			find_in(source, function->child, context);
	}
}
