#include "monitor/guest/stacks/unwind.h"

#include "monitor/base/hash.h"
#include "monitor/guest/stacks/images.h"

#define BIT(number) (1ULL << (number))

static const uint8_t saved_registers[SAVED_COUNT] = {REGISTER_RETURN, REGISTER_FP, REGISTER_BASE};

struct unwinding {
	struct unwinder *unwinder;
	struct registers *registers;
	struct memory memory;
};

/* A value, and the slot that it came from, if any. */
struct fetched {
	uintptr_t value, slot;
	bool is_known;
};

/* aarch64 may sign a return address in its upper bits. */
static uintptr_t without_signature(uintptr_t address)
{
#ifdef __aarch64__
	address &= BIT(OFFSET_BITS) - 1;
#endif
	return address;
}

void registers_of_caller(struct registers *registers, const uintptr_t *frame, uintptr_t cfa)
{
	registers->pc = without_signature(frame[1]);
	registers->values[REGISTER_FP] = frame[0];
	registers->values[REGISTER_SP] = cfa;
	registers->slots[SAVED_RETURN] = (uintptr_t)&frame[1];
	registers->slots[SAVED_FP] = (uintptr_t)&frame[0];
	registers->slots[SAVED_BASE] = 0;
	registers->was_interrupted = false;
#if defined __x86_64__ || defined __aarch64__
	registers->known = BIT(REGISTER_FP) | BIT(REGISTER_SP);
#else
	registers->known = 0;
#endif
}

void registers_of_signal(struct registers *registers, const ucontext_t *context)
{
	*registers = (struct registers){.was_interrupted = true};
#ifdef __x86_64__
	static const uint8_t places[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
					 REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
	for (size_t i = 0; i < sizeof places; i++)
		registers->values[i] = (uintptr_t)context->uc_mcontext.gregs[places[i]];
	registers->pc = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
	registers->known = BIT(sizeof places) - 1;
#elif defined __aarch64__
	memcpy(registers->values, context->uc_mcontext.regs, sizeof context->uc_mcontext.regs);
	registers->values[REGISTER_SP] = context->uc_mcontext.sp;
	registers->pc = context->uc_mcontext.pc;
	registers->known = BIT(REGISTERS) - 1;
#else
	(void)context;
#endif
}

/* NULL for an address in no image. */
static const struct known_rule *rule_at(struct unwinder *unwinder, uintptr_t address)
{
	struct known_rule *known = &unwinder->rules[hash_place(address, RULE_BITS)];
	uint32_t epoch = __atomic_load_n(&images_epoch, __ATOMIC_ACQUIRE);
	if (known->address == address && known->epoch == epoch)
		return known;
	struct image image;
	if (!image_at(address, &image))
		return NULL;
	*known = (struct known_rule){address, frame_make(image.number, frame_offset(address - image.bias)), epoch,
				     cfi_rule(image.frame_table, address)};
	return known;
}

uint64_t unwinder_frame(struct unwinder *unwinder, uintptr_t address)
{
	const struct known_rule *known = rule_at(unwinder, address);
	return known ? known->frame : frame_make(IMAGE_UNKNOWN, 0);
}

static void witness(struct unwinder *unwinder, uintptr_t slot)
{
	const uintptr_t *word = (const uintptr_t *)slot;
	if (word && unwinder->witness_count < (int)(sizeof unwinder->witnesses / sizeof *unwinder->witnesses))
		unwinder->witnesses[unwinder->witness_count++] = (struct witness){word, *word};
}

/* A saved register is mostly just a variable. It becomes a witness only when a frame turns out to be based on it. */
static bool use_register(struct unwinding *unwinding, unsigned number, uintptr_t *value)
{
	struct registers *registers = unwinding->registers;
	if (!(registers->known & BIT(number)))
		return false;
	if (number == REGISTER_FP || number == REGISTER_BASE) {
		uintptr_t *slot = &registers->slots[number == REGISTER_FP ? SAVED_FP : SAVED_BASE];
		witness(unwinding->unwinder, *slot);
		*slot = 0;
	}
	*value = registers->values[number];
	return true;
}

static inline struct fetched fetch(struct unwinding *unwinding, struct cfi_place place, uintptr_t cfa)
{
	struct fetched fetched = {.value = cfa};
	if (place.kind < PLACE_REGISTER ||
	    (place.kind != PLACE_AT_CFA && !use_register(unwinding, place.base, &fetched.value)))
		return fetched;
	fetched.value += (uintptr_t)(intptr_t)place.offset;
	fetched.slot = place.kind == PLACE_REGISTER ? 0 : fetched.value;
	fetched.is_known =
		place.kind == PLACE_REGISTER ||
		(fetched.slot % sizeof cfa == 0 && memory_word(&unwinding->memory, fetched.slot, &fetched.value));
	return fetched;
}

static inline struct fetched fetch_saved(struct unwinding *unwinding, const struct frame_rule *rule, int index,
					 uintptr_t cfa)
{
	const struct registers *registers = unwinding->registers;
	unsigned number = saved_registers[index];
	if (rule->saved[index].kind == PLACE_SAME)
		return (struct fetched){registers->values[number], registers->slots[index],
					registers->known & BIT(number)};
	return fetch(unwinding, rule->saved[index], cfa);
}

static bool step_out(struct unwinding *unwinding, const struct frame_rule *rule)
{
	struct registers *registers = unwinding->registers;
	struct fetched cfa = fetch(unwinding, rule->cfa, 0), saved[SAVED_COUNT];
	if (!cfa.is_known)
		return false;
	witness(unwinding->unwinder, cfa.slot);
	if (cfa.value < registers->values[REGISTER_SP] && !rule->is_signal)
		return false;
	for (int i = 0; i < SAVED_COUNT; i++)
		saved[i] = fetch_saved(unwinding, rule, i, cfa.value);
	registers->known = BIT(REGISTER_SP);
	registers->values[REGISTER_SP] = cfa.value;
	for (int i = 0; i < SAVED_COUNT; i++) {
		registers->values[saved_registers[i]] = saved[i].value;
		registers->slots[i] = saved[i].slot;
		registers->known |= i != SAVED_RETURN && saved[i].is_known ? BIT(saved_registers[i]) : 0;
	}
	registers->pc = without_signature(saved[SAVED_RETURN].value);
	registers->was_interrupted = rule->is_signal;
	return saved[SAVED_RETURN].is_known;
}

void unwind(struct unwinder *unwinder, struct registers *registers)
{
	struct unwinding unwinding = {.unwinder = unwinder, .registers = registers};
	uintptr_t sp = registers->values[REGISTER_SP];
	if (sp >= unwinder->stack_low && sp < unwinder->stack_high)
		unwinding.memory = (struct memory){.low = sp, .size = unwinder->stack_high - sp};
	unwinding.memory.is_confined = unwinder->is_confined;
	unwinder->count = unwinder->witness_count = 0;
	const struct known_rule *known;
	do {
		witness(unwinder, registers->slots[SAVED_RETURN]);
		uintptr_t address = registers->pc - !registers->was_interrupted;
		known = rule_at(unwinder, address);
		unwinder->met_unknown_code = !known;
		unwinder->is_whole = known && known->rule.saved[SAVED_RETURN].kind == PLACE_UNDEFINED;
		if (!known)
			return;
		unwinder->addresses[unwinder->count] = address;
		unwinder->frames[unwinder->count++] = known->frame;
	} while (!unwinder->is_whole && unwinder->count < WALK_FRAMES_MAX && step_out(&unwinding, &known->rule));
}
