#include <fnmatch.h>

#include "xinstrument/c/source.h"

/* Of what goes around one node, from the outside in. */
enum { RANK_LABEL, RANK_CONSTRUCT, RANK_BUFFERS, RANK_CALL, RANKS };

static int rank_of(const struct syntax_node *node, int layer)
{
	return node->depth * RANKS + layer;
}

static void wrap_statement(struct c_source *source, const struct syntax_node *node, int layer, const char *before,
			   const char *after)
{
	int first = statement_preamble(source, node).first;
	insert_before(source, first == NO_PIECE ? node->first : first, rank_of(node, layer), "{ %s ", before);
	insert_after(source, statement_last(source, node), rank_of(node, layer), "%s }", after);
}

static void probe_construct(struct c_source *source, struct syntax_node *node, int *scopes)
{
	const char *text = construct_text(node->construct);
	if (node->jumped_into) {
		wrap_statement(source, node, RANK_CONSTRUCT, word_format("AIMS_OPEN(\"%s\");", text)->text,
			       word_format(" AIMS_CLOSE(\"%s\");", text)->text);
		return;
	}
	node->scope = ++*scopes;
	const char *scope = word_format("AIMS_SCOPE(%d, \"%s\");", node->scope, text)->text;
	if (node_is_statement(node)) {
		wrap_statement(source, node, RANK_CONSTRUCT, scope, "");
		return;
	}
	insert_before(source, node->first, rank_of(node, RANK_CONSTRUCT), "__extension__({ %s ", scope);
	insert_after(source, node->last, rank_of(node, RANK_CONSTRUCT), "; })");
}

/* A macro may hold a whole statement, with its semicolon. */
static void probe_buffers(struct c_source *source, const struct syntax_node *node)
{
	if (node_is_statement(node) && node->first == node->last) {
		wrap_statement(source, node, RANK_BUFFERS, word_format("AIMS_BUFFERS(\"%s\");", node->buffers)->text,
			       "");
		return;
	}
	insert_before(source, node->first, rank_of(node, RANK_BUFFERS), "(AIMS_BUFFERS(\"%s\"), ", node->buffers);
	insert_after(source, node->last, rank_of(node, RANK_BUFFERS), ")");
}

static void probe_label(struct c_source *source, const struct syntax_node *label)
{
	struct buffer probes = {0};
	BUFFER_EACH (&label->landing.left, struct construct *, left)
		buffer_print(&probes, " AIMS_CLOSE(\"%s\");", construct_text(*left));
	BUFFER_EACH (&label->landing.entered, struct construct *, entered)
		buffer_print(&probes, " AIMS_JOIN(\"%s\");", construct_text(*entered));
	const struct syntax_node *holder = label->parent;
	while (node_is_label(holder))
		holder = holder->parent;
	if (probes.length && holder->kind == CXCursor_CompoundStmt)
		insert_after(source, label_colon(source, label), 0, "%s", probes.data);
	else if (probes.length)
		wrap_statement(source, label->last_child, RANK_LABEL, probes.data + 1, "");
	buffer_free(&probes);
}

static bool is_setjmp(const struct syntax_node *node)
{
	return node->kind == CXCursor_CallExpr && node->first != NO_PIECE && node->child &&
	       !fnmatch("*(_)?(sig|builtin_)setjmp", word_text(cursor_name(node->cursor)), FNM_EXTMATCH);
}

/* setjmp is a macro, and often lies in another, such as TRY. So the function behind it is redefined for a moment. */
static void probe_setjmp(struct c_source *source, const struct syntax_node *call)
{
	const struct syntax_node *scoped = call;
	while (scoped->parent && !scoped->scope)
		scoped = scoped->parent;
	const char *name = word_text(cursor_name(call->cursor));
	const char *arguments = call->child->next && call->child->next->next ? "a, b" : "a";
	insert_before(source, call->first, rank_of(call, RANK_CALL),
		      "\n#undef %s\n#define %s(%s) AIMS_SETJMP(%d, %s(%s))\n", name, name, arguments, scoped->scope,
		      name, arguments);
	insert_after(source, call->last, rank_of(call, RANK_CALL), "\n#undef %s\n", name);
}

/* Declarations and pragmas that must open a block get one of their own. In C++ that is the exception, since gcc builds
 * a result in its caller's place only if it is declared in the outermost block. */
static bool needs_inner_block(const struct c_source *source, const struct syntax_node *body)
{
	const char *pragma = directive_named(source, piece_at(source, body->first + 1), "pragma");
	pragma = pragma ? pragma + strspn(pragma, " \t") : "";
	return !source->whole->standard || piece_is(source, body->first + 1, "__label__") ||
	       starts_with(pragma, "STDC") || starts_with(pragma, "clang fp") || starts_with(pragma, "float_control");
}

static void probe_routine(struct c_source *source, const struct syntax_node *function)
{
	const struct syntax_node *body = function_block(function);
	const char *text = function->construct->chosen ? construct_text(function->construct) : "";
	bool has_block = needs_inner_block(source, body);
	if (function->scope)
		insert_after(source, body->first, 0, " AIMS_INNER(%d, \"%s\");%s", function->scope, text,
			     has_block ? " {" : "");
	else
		insert_after(source, body->first, 0, " AIMS_ROUTINE(\"%s\");%s", text, has_block ? " {" : "");
	if (has_block)
		insert_before(source, body->last, 0, "}");
}

/* A function in another goes on with that one's numbers, so that no scope's variable hides another. */
static void probe_function(struct c_source *source, struct syntax_node **first, struct syntax_node **end, int *scopes)
{
	const struct construct *routine = (*first)->construct;
	(*first)->scope = *scopes = (*first)->site ? *scopes + 1 : 0;
	if (routine->obstacle)
		return;
	jumps_follow(source, first, end);
	bool needs_frame = routine->chosen;
	for (struct syntax_node **item = first + 1; item < end; item++) {
		struct syntax_node *node = *item;
		if (construct_probed(node->construct))
			probe_construct(source, node, scopes);
		if (node->buffers)
			probe_buffers(source, node);
		if (node_is_label(node))
			probe_label(source, node);
		if (jump_closes(node))
			wrap_statement(source, node, RANK_CONSTRUCT,
				       word_format("AIMS_CLOSE(\"%s\");", construct_text(jump_closes(node)))->text, "");
		if (is_setjmp(node))
			probe_setjmp(source, node);
		needs_frame |= is_setjmp(node) || (node->jumped_into && construct_probed(node->construct));
	}
	if (needs_frame)
		probe_routine(source, *first);
}

void probes_place(struct c_source *source)
{
	if (!source->nodes.length)
		return;
	struct syntax_node **first = BUFFER_ITEMS(&source->nodes, struct syntax_node *);
	struct syntax_node **end = first + BUFFER_COUNT(&source->nodes, struct syntax_node *);
	int scopes = 0;
	for (struct syntax_node **next = first; first < end; first = next) {
		for (next++; next < end && (*next)->parent;)
			next++;
		probe_function(source, first, next, &scopes);
	}
}
