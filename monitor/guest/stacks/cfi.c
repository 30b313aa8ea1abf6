/* The table leads to the function's entry, its FDE, and that to a CIE, which many functions share. Each holds a little
 * program that changes the rule as the address advances. DWARF 5, section 6.4, and the LSB's "Exception Frames" have
 * the formats. */
#include "monitor/guest/stacks/cfi.h"

#include "monitor/base/varint.h"

// clang-format off
enum { ENCODED_ULEB = 1, ENCODED_SLEB = 9, ENCODED_SIGNED = 8, ENCODED_FORMAT = 15, ENCODED_RELATIVE = 0x10,
       ENCODED_UDATA4 = 3, ENCODED_TABLE = 0x3b };

enum { CFA_NOP, CFA_SET_LOC, CFA_ADVANCE_1, CFA_ADVANCE_2, CFA_ADVANCE_4, CFA_OFFSET_EXTENDED, CFA_RESTORE_EXTENDED,
       CFA_UNDEFINED, CFA_SAME_VALUE, CFA_REGISTER, CFA_REMEMBER, CFA_RECALL, CFA_DEFINE, CFA_DEFINE_REGISTER,
       CFA_DEFINE_OFFSET, CFA_DEFINE_EXPRESSION, CFA_EXPRESSION, CFA_OFFSET_SIGNED, CFA_DEFINE_SIGNED,
       CFA_DEFINE_OFFSET_SIGNED, CFA_VALUE_OFFSET, CFA_VALUE_OFFSET_SIGNED, CFA_VALUE_EXPRESSION,
       CFA_NEGATE_SIGNING = 0x2d, CFA_ARGUMENTS_SIZE,
       CFA_ADVANCE = 0x40, CFA_OFFSET = 0x80, CFA_RESTORE = 0xc0, CFA_OPERAND = 0x3f };
// clang-format on

enum { OP_DEREF = 0x06, OP_LITERAL = 0x30, OP_BREG = 0x70, REMEMBERED_MAX = 4 };

struct cie {
	uint64_t code_step;
	int64_t data_step;
	uint8_t encoding;
	bool is_augmented, is_signal;
	struct input program;
};

struct cfi_machine {
	struct cie cie;
	uintptr_t location, target;
	struct frame_rule rule, initial, remembered[REMEMBERED_MAX];
	int depth;
	bool failed;
};

static const struct cfi_place unknown = {.kind = PLACE_UNKNOWN};

static uint64_t get_fixed(struct input *in, size_t width)
{
	struct input bytes = input_take(in, width);
	return in->overrun ? 0 : fixed_get(bytes.at, width);
}

static int64_t extend_sign(uint64_t value, size_t bits)
{
	return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static int64_t get_signed(struct input *in)
{
	const uint8_t *start = in->at;
	uint64_t value = varint_get(in);
	return extend_sign(value, 7 * (size_t)(in->at - start));
}

static uintptr_t get_encoded(struct input *in, unsigned encoding)
{
	static const uint8_t widths[8] = {sizeof(uintptr_t), 0, 2, 4, 8};
	uintptr_t base = (encoding & 0x70) == ENCODED_RELATIVE ? (uintptr_t)in->at : 0;
	if ((encoding & ENCODED_FORMAT) == ENCODED_ULEB)
		return base + varint_get(in);
	if ((encoding & ENCODED_FORMAT) == ENCODED_SLEB)
		return base + (uintptr_t)get_signed(in);
	size_t width = widths[encoding & 7];
	uint64_t value = get_fixed(in, width);
	return base + (encoding & ENCODED_SIGNED ? (uintptr_t)extend_sign(value, 8 * width) : value);
}

/* An FDE or a CIE, after its length. */
static struct input entry_at(struct memory *memory, uintptr_t address)
{
	const uint8_t *bytes = (const uint8_t *)address;
	uint64_t length = memory_has(memory, address, 4) ? fixed_get(bytes, 4) : 0;
	if (!length || !memory_has(memory, address + 4, length))
		return (struct input){bytes, bytes, true};
	return (struct input){bytes + 4, bytes + 4 + length, false};
}

/* The last FDE that starts at or before the address, or 0. Every linker writes the table in this one encoding. */
static uintptr_t search(struct memory *memory, uintptr_t table, uintptr_t address)
{
	const struct {
		uint8_t version, pointer_encoding, count_encoding, row_encoding;
		uint32_t pointer, count;
		int32_t rows[][2];
	} *header = (const void *)table;
	if (!memory_has(memory, table, sizeof *header) || header->version != 1 ||
	    header->count_encoding != ENCODED_UDATA4 || header->row_encoding != ENCODED_TABLE)
		return 0;
	uintptr_t found = 0;
	for (size_t low = 0, high = header->count; low < high;) {
		size_t middle = (low + high) / 2;
		const int32_t *row = header->rows[middle];
		if (!memory_has(memory, (uintptr_t)row, sizeof *header->rows))
			return 0;
		if (table + (uintptr_t)(intptr_t)row[0] <= address) {
			found = table + (uintptr_t)(intptr_t)row[1];
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

static void read_augmentation(struct cie *cie, const char *letters, struct input data)
{
	for (; *letters; letters++)
		if (*letters == 'R')
			cie->encoding = (uint8_t)get_fixed(&data, 1);
		else if (*letters == 'P')
			get_encoded(&data, (unsigned)get_fixed(&data, 1));
		else if (*letters == 'L')
			get_fixed(&data, 1);
		else if (*letters == 'S')
			cie->is_signal = true;
}

static bool read_cie(struct input in, struct cie *cie)
{
	if (get_fixed(&in, 4) != 0)
		return false;
	uint64_t version = get_fixed(&in, 1);
	const char *letters = (const char *)in.at;
	while (get_fixed(&in, 1))
		continue;
	cie->code_step = varint_get(&in);
	cie->data_step = get_signed(&in);
	uint64_t column = version == 1 ? get_fixed(&in, 1) : varint_get(&in);
	if (in.overrun || column != REGISTER_RETURN || (*letters && *letters != 'z'))
		return false;
	cie->is_augmented = *letters;
	if (cie->is_augmented)
		read_augmentation(cie, letters, input_take(&in, varint_get(&in)));
	cie->program = in;
	return !in.overrun;
}

static struct cfi_place place_make(enum place_kind kind, uint64_t base, int64_t offset)
{
	return base < REGISTERS && offset == (int32_t)offset ? (struct cfi_place){(int32_t)offset, kind, (uint8_t)base}
							     : unknown;
}

/* An entry of x86-64's PLT has pushed one word from some byte on. What remains of its expression says which. */
static bool is_plt(struct input in, uintptr_t address, int64_t *pushed)
{
	enum { LIMIT = 4 };
	static const uint8_t before[LIMIT] = {0x80, 0, 0x3f, 0x1a}, after[] = {0x2a, 0x33, 0x24, 0x22};
	if (in.end - in.at != LIMIT + 1 + sizeof after || memcmp(in.at, before, LIMIT) != 0 ||
	    memcmp(in.at + LIMIT + 1, after, sizeof after) != 0)
		return false;
	*pushed = (int)(address & 15) >= in.at[LIMIT] - OP_LITERAL ? 8 : 0;
	return true;
}

/* The value of "a register plus an offset, perhaps dereferenced", which realigned stacks and signal frames use. */
static struct cfi_place get_expression(struct input *program, uintptr_t address)
{
	struct input in = input_take(program, varint_get(program));
	uint64_t base = get_fixed(&in, 1) - OP_BREG;
	int64_t offset = get_signed(&in), pushed = 0;
	if (in.overrun)
		return unknown;
	if (in.at == in.end || is_plt(in, address, &pushed))
		return place_make(PLACE_REGISTER, base, offset + pushed);
	return in.at + 1 == in.end && *in.at == OP_DEREF ? place_make(PLACE_AT_REGISTER, base, offset) : unknown;
}

static int saved_index(uint64_t number)
{
	return number == REGISTER_RETURN ? SAVED_RETURN
	       : number == REGISTER_FP	 ? SAVED_FP
	       : number == REGISTER_BASE ? SAVED_BASE
					 : -1;
}

/* Only what switches stacks, such as longjmp, has a rule for the stack pointer. A signal frame's repeats its CFA. */
static void save(struct cfi_machine *machine, uint64_t number, struct cfi_place place)
{
	if (saved_index(number) >= 0)
		machine->rule.saved[saved_index(number)] = place;
	machine->failed |= number == REGISTER_SP && !machine->cie.is_signal;
}

static void restore(struct cfi_machine *machine, uint64_t number)
{
	if (saved_index(number) >= 0)
		save(machine, number, machine->initial.saved[saved_index(number)]);
}

static struct cfi_place at_cfa(const struct cfi_machine *machine, uint64_t steps)
{
	return place_make(PLACE_AT_CFA, 0, (int64_t)(steps * (uint64_t)machine->cie.data_step));
}

static struct cfi_place get_place(const struct cfi_machine *machine, unsigned operation, struct input *in)
{
	struct cfi_place place;
	switch (operation) {
		// clang-format off
	case CFA_OFFSET_EXTENDED: return at_cfa(machine, varint_get(in));
	case CFA_OFFSET_SIGNED: return at_cfa(machine, (uint64_t)get_signed(in));
	case CFA_UNDEFINED: return (struct cfi_place){.kind = PLACE_UNDEFINED};
	case CFA_SAME_VALUE: return (struct cfi_place){.kind = PLACE_SAME};
	case CFA_REGISTER: return place_make(PLACE_REGISTER, varint_get(in), 0);
	case CFA_VALUE_EXPRESSION: return get_expression(in, machine->target);
		// clang-format on
	case CFA_EXPRESSION:
		place = get_expression(in, machine->target);
		return place.kind == PLACE_REGISTER ? place_make(PLACE_AT_REGISTER, place.base, place.offset) : unknown;
	default:
		varint_get(in);
		return unknown;
	}
}

static struct cfi_place get_cfa(const struct cfi_machine *machine, unsigned operation, struct input *in)
{
	if (operation == CFA_DEFINE_EXPRESSION)
		return get_expression(in, machine->target);
	struct cfi_place before = machine->rule.cfa;
	bool keeps_base = operation == CFA_DEFINE_OFFSET || operation == CFA_DEFINE_OFFSET_SIGNED;
	bool is_signed = operation == CFA_DEFINE_SIGNED || operation == CFA_DEFINE_OFFSET_SIGNED;
	uint64_t base = keeps_base ? before.base : varint_get(in);
	int64_t offset = operation == CFA_DEFINE_REGISTER ? before.offset
			 : is_signed			  ? at_cfa(machine, (uint64_t)get_signed(in)).offset
							  : (int64_t)varint_get(in);
	bool is_partial = keeps_base || operation == CFA_DEFINE_REGISTER;
	return is_partial && before.kind != PLACE_REGISTER ? unknown : place_make(PLACE_REGISTER, base, offset);
}

static void remember_or_recall(struct cfi_machine *machine, unsigned operation)
{
	if (operation == CFA_REMEMBER && machine->depth < REMEMBERED_MAX)
		machine->remembered[machine->depth++] = machine->rule;
	else if (operation == CFA_RECALL && machine->depth)
		machine->rule = machine->remembered[--machine->depth];
	else
		machine->failed = true;
}

static void run_operation(struct cfi_machine *machine, unsigned operation, struct input *in)
{
	uint64_t number;
	switch (operation) {
		// clang-format off
	case CFA_NOP: case CFA_NEGATE_SIGNING: break;
	case CFA_ARGUMENTS_SIZE: varint_get(in); break;
	case CFA_SET_LOC: machine->location = get_encoded(in, machine->cie.encoding); break;
	case CFA_ADVANCE_1 ... CFA_ADVANCE_4:
		machine->location += get_fixed(in, 1U << (operation - CFA_ADVANCE_1)) * machine->cie.code_step; break;
	case CFA_ADVANCE ... CFA_ADVANCE + CFA_OPERAND:
		machine->location += (operation & CFA_OPERAND) * machine->cie.code_step; break;
	case CFA_OFFSET ... CFA_OFFSET + CFA_OPERAND:
		save(machine, operation & CFA_OPERAND, at_cfa(machine, varint_get(in))); break;
	case CFA_RESTORE ... CFA_RESTORE + CFA_OPERAND: restore(machine, operation & CFA_OPERAND); break;
	case CFA_RESTORE_EXTENDED: restore(machine, varint_get(in)); break;
	case CFA_REMEMBER: case CFA_RECALL: remember_or_recall(machine, operation); break;
	case CFA_DEFINE ... CFA_DEFINE_EXPRESSION: case CFA_DEFINE_SIGNED: case CFA_DEFINE_OFFSET_SIGNED:
		machine->rule.cfa = get_cfa(machine, operation, in); break;
	case CFA_OFFSET_EXTENDED: case CFA_UNDEFINED ... CFA_REGISTER: case CFA_EXPRESSION: case CFA_OFFSET_SIGNED:
	case CFA_VALUE_OFFSET ... CFA_VALUE_EXPRESSION:
		number = varint_get(in);
		save(machine, number, get_place(machine, operation, in)); break;
	default: machine->failed = true;
		// clang-format on
	}
}

static void run_program(struct cfi_machine *machine, struct input in)
{
	while (in.at < in.end && machine->location <= machine->target && !machine->failed) {
		run_operation(machine, *in.at++, &in);
		machine->failed |= in.overrun;
	}
}

/* GCC leaves a realigning function's rule for the frame pointer standing after it has popped that. */
static struct frame_rule distrust_epilogue(struct frame_rule rule)
{
	struct cfi_place *fp = &rule.saved[SAVED_FP];
	if (fp->kind == PLACE_AT_REGISTER && fp->base == REGISTER_FP && rule.cfa.base != REGISTER_FP)
		rule.saved[SAVED_FP] = rule.saved[SAVED_BASE] = unknown;
	return rule;
}

/* aarch64's PLT has no FDE. Its entries are known by their last two instructions, and touch neither stack nor link. */
static struct frame_rule rule_without_fde(struct memory *memory, uintptr_t address)
{
#ifdef __aarch64__
	const uint32_t add_x16 = 0x91000210, immediate = 0x3ffc00, branch_x17 = 0xd61f0220, push_x16_x30 = 0xa9bf7bf0;
	const uint32_t *code = (const uint32_t *)address;
	if (address % sizeof *code == 0 && memory_has(memory, (uintptr_t)(code - 4), 8 * sizeof *code))
		for (int i = 0; i < 4; i++)
			if (code[i] == branch_x17 && (code[i - 1] & ~immediate) == add_x16 &&
			    code[i - 4] != push_x16_x30)
				return (struct frame_rule){.cfa = place_make(PLACE_REGISTER, REGISTER_SP, 0)};
#endif
	(void)memory, (void)address;
	return (struct frame_rule){.cfa = unknown};
}

struct frame_rule cfi_rule(uintptr_t table, uintptr_t address)
{
	const struct frame_rule none = {.cfa = unknown};
	struct memory memory = {0};
	struct cfi_machine machine = {.target = address, .rule = none};
	struct input fde = entry_at(&memory, search(&memory, table, address));
	uintptr_t cie = (uintptr_t)fde.at;
	cie -= get_fixed(&fde, 4);
	if (fde.overrun || !read_cie(entry_at(&memory, cie), &machine.cie))
		return rule_without_fde(&memory, address);
	machine.location = get_encoded(&fde, machine.cie.encoding);
	if (address - machine.location >= get_encoded(&fde, machine.cie.encoding & ENCODED_FORMAT))
		return rule_without_fde(&memory, address);
	if (machine.cie.is_augmented)
		input_take(&fde, varint_get(&fde));
	run_program(&machine, machine.cie.program);
	machine.initial = machine.rule;
	run_program(&machine, fde);
	machine.rule.is_signal = machine.cie.is_signal;
	return machine.failed || fde.overrun ? none : distrust_epilogue(machine.rule);
}
