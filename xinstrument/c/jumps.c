/* A construct is a scope, which the compiler leaves on every way out. But no jump may enter a scope, and no computed
 * one may leave it. Such a construct is opened and closed by probes at both its ends and wherever its jumps go. */
#include "xinstrument/c/source.h"

struct c_label {
	const struct word *key;
	struct syntax_node *node;
	bool address_taken;
};

struct jump {
	struct syntax_node *from, *to;
	bool computed;
};

static struct c_label *label_named(struct map *labels, const struct syntax_node *node)
{
	const struct word *name = cursor_name(node->cursor);
	return map_get(labels, &name);
}

static struct syntax_node *enclosing(const struct syntax_node *node, bool loops, bool switches)
{
	for (struct syntax_node *outer = node->parent; outer; outer = outer->parent)
		if ((loops && node_is_loop(outer)) || (switches && outer->kind == CXCursor_SwitchStmt))
			return outer;
	return NULL;
}

static void jump_add(struct buffer *jumps, struct syntax_node *from, struct syntax_node *to, bool computed)
{
	if (from && to)
		*BUFFER_PUSH(jumps, struct jump) = (struct jump){from, to, computed};
}

/* False if some name is that of two labels, as with __label__. */
static bool jumps_find(struct syntax_node **first, struct syntax_node **end, struct buffer *jumps)
{
	struct map labels = MAP_OF(struct c_label);
	bool unique = true;
	for (struct syntax_node **item = first; item < end; item++) {
		if ((*item)->kind == CXCursor_LabelStmt) {
			struct c_label *label = label_named(&labels, *item);
			unique &= !label->node;
			label->node = *item;
		} else if ((*item)->kind == CXCursor_LabelRef && (*item)->parent->kind != CXCursor_GotoStmt) {
			label_named(&labels, *item)->address_taken = true;
		}
	}
	for (struct syntax_node **item = first; item < end; item++) {
		struct syntax_node *node = *item;
		bool is_asm = node->kind == CXCursor_GCCAsmStmt; /* libclang does not show the labels of an asm goto */
		if (node->kind == CXCursor_GotoStmt && node->child)
			jump_add(jumps, node, label_named(&labels, node->child)->node, false);
		else if (node->kind == CXCursor_CaseStmt || node->kind == CXCursor_DefaultStmt)
			jump_add(jumps, enclosing(node, false, true), node, false);
		else if (node->kind == CXCursor_IndirectGotoStmt || is_asm)
			MAP_EACH (&labels, struct c_label, label)
				jump_add(jumps, node, label->address_taken || is_asm ? label->node : NULL, true);
	}
	map_free(&labels);
	return unique;
}

static const struct syntax_node *common_ancestor(const struct syntax_node *a, const struct syntax_node *b)
{
	while (a != b) {
		if (a->depth > b->depth)
			a = a->parent;
		else
			b = b->parent;
	}
	return a;
}

static void mark_crossed(struct syntax_node *from, const struct syntax_node *ancestor)
{
	for (; from != ancestor; from = from->parent)
		from->jumped_into |= from->construct != NULL;
}

/* The outermost construct that is no scope between a node and its ancestor. */
static struct construct *unscoped_below(const struct syntax_node *node, const struct syntax_node *ancestor)
{
	struct construct *found = NULL;
	for (; node != ancestor; node = node->parent)
		if (node->jumped_into && construct_probed(node->construct))
			found = node->construct;
	return found;
}

static void block_below(const struct syntax_node *node, const struct syntax_node *ancestor)
{
	for (; node != ancestor; node = node->parent)
		if (node->jumped_into)
			construct_block(node->construct, "a jump enters it, and a macro hides a label or a way out");
}

int label_colon(const struct c_source *source, const struct syntax_node *label)
{
	const struct syntax_node *statement = label->last_child;
	if (!statement || statement->first == NO_PIECE || label->first == NO_PIECE ||
	    !node_stands_apart(source, statement))
		return NO_PIECE;
	int colon = piece_beside(source, statement->first, -1);
	return piece_is(source, colon, ":") ? colon : NO_PIECE;
}

static const struct syntax_node *loop_left_by(const struct syntax_node *jump)
{
	if (jump->kind != CXCursor_BreakStmt && jump->kind != CXCursor_ContinueStmt)
		return NULL;
	return enclosing(jump, true, jump->kind == CXCursor_BreakStmt);
}

struct construct *jump_closes(const struct syntax_node *jump)
{
	const struct syntax_node *loop = loop_left_by(jump);
	return loop ? unscoped_below(jump, loop) : NULL;
}

static bool lies_in_try(const struct syntax_node *node)
{
	while (node && node->kind != CXCursor_CXXTryStmt)
		node = node->parent;
	return node;
}

void jumps_follow(const struct c_source *source, struct syntax_node **first, struct syntax_node **end)
{
	struct buffer jumps = {0};
	bool unique = jumps_find(first, end, &jumps);
	BUFFER_EACH (&jumps, struct jump, jump) {
		const struct syntax_node *ancestor = common_ancestor(jump->from, jump->to);
		mark_crossed(jump->to, ancestor);
		if (jump->computed)
			mark_crossed(jump->from, ancestor);
	}
	for (struct syntax_node **item = first + 1; item < end; item++) {
		if (!unique)
			construct_block((*item)->construct, "its function has two labels of one name");
		if ((*item)->jumped_into && lies_in_try(*item))
			construct_block((*item)->construct, "a jump enters it, and an exception may leave it");
		if (jump_closes(*item) && !node_stands_apart(source, *item))
			block_below(*item, loop_left_by(*item));
	}
	BUFFER_EACH (&jumps, struct jump, jump) {
		if (label_colon(source, jump->to) != NO_PIECE)
			continue;
		block_below(jump->from, common_ancestor(jump->from, jump->to));
		block_below(jump->to, common_ancestor(jump->from, jump->to));
	}
	BUFFER_EACH (&jumps, struct jump, jump) {
		const struct syntax_node *ancestor = common_ancestor(jump->from, jump->to);
		if (unscoped_below(jump->from, ancestor) || unscoped_below(jump->to, ancestor))
			landing_add(&jump->to->landing, jump->from->around, jump->to->around);
	}
	buffer_free(&jumps);
}
