/* Backtraces of the running process. */
#include "base/sorted.h"
#include "sframe/host.h"
#include "sframe/process.h"
#include "sframe/reader.h"
#include "sframe/step.h"

#ifdef HOST_ABI

enum {
	WORD = sizeof(uint64_t),
	LARGEST_GUESSED_FRAME = 1 << 20,
	NEARBY_CODE = 512, /* how far on each side of an instruction its row is cached too */
};

struct trace {
	void **addresses;
	uint8_t *marks; /* or NULL */
	size_t capacity;
	size_t count;
	bool has_guess;
};

struct walk {
	const struct snapshot_contents *modules;
	struct trace *trace;
	struct sframe_trail *trail;
	struct sframe_reader reader;
	struct sframe_stepper stepper;
	struct elfvet_sframe_frame frame;
	bool sp_is_lower_bound;        /* all that a guess could tell */
	struct elfvet_sframe unlisted; /* of a module that was loaded after the last update */
	struct elfvet_sframe_registers registers;
};

static const struct loaded_code *find_code(const struct walk *walk, uint64_t pc)
{
	const struct loaded_code *code =
		sorted_floor(walk->modules->code, walk->modules->code_count, sizeof *code, pc);

	return code && pc - code->start < code->size ? code : NULL;
}

/* NULL outside every module. */
static const struct elfvet_sframe *find_table(struct walk *walk, uint64_t pc)
{
	const struct loaded_code *code = find_code(walk, pc);

	if (code)
		return code->module->table;
	return sframe_find_unlisted(walk->modules, pc, &walk->unlisted) ? &walk->unlisted : NULL;
}

static bool read_code(struct walk *walk, uint64_t address, uint8_t *bytes, size_t size)
{
	const struct loaded_code *code = find_code(walk, address);

	if (!code || !code->stays_readable || !range_fits(address - code->start, size, code->size))
		return sframe_read_anywhere(&walk->reader, address, bytes, size);
	memcpy(bytes, (const void *)address, size);
	return true;
}

static void set_register(struct walk *walk, unsigned reg, uint64_t value)
{
	walk->registers.values[reg] = value;
	walk->registers.known |= UINT64_C(1) << reg;
}

/* `words` are those of an mcontext_t. */
static void enter_interrupted_frame(struct walk *walk, const uint64_t *words)
{
#pragma GCC unroll 64
	for (size_t i = 0; i < sizeof host_context_registers; i++)
		set_register(walk, host_context_registers[i], words[i]);
	walk->frame.pc = walk->registers.values[HOST_PC];
	walk->frame.sp = walk->registers.values[host_abi.sp];
	walk->frame.fp = walk->registers.values[host_abi.fp];
	walk->frame.after_call = false;
	walk->registers.known &= ~(UINT64_C(1) << HOST_PC);
}

/* `words` are those that HOST_BACKTRACE_ENTRY stored. */
static void enter_calling_frame(struct walk *walk, const uint64_t *words)
{
	const size_t count = sizeof host_saved_registers;

#pragma GCC unroll 64
	for (size_t i = 0; i < count; i++)
		set_register(walk, host_saved_registers[i], words[i]);
	walk->frame.pc = words[count] & ~host_signature_mask();
	walk->frame.sp = (uint64_t)&words[count + 1];
	walk->frame.fp = walk->registers.values[host_abi.fp];
	walk->frame.after_call = true;
}

/* Signal frames */

static bool is_trampoline(struct walk *walk, uint64_t pc)
{
	uint8_t code[sizeof host_sigreturn_code];

	return read_code(walk, pc, code, sizeof code) && memcmp(code, host_sigreturn_code, sizeof code) == 0;
}

/* Few trampolines have a row, and on AArch64 none has one that restores every register. */
__attribute__((noinline)) static int leave_signal_frame(struct walk *walk, uint64_t sp)
{
	uint64_t start = sp + HOST_UCONTEXT_OFFSET + offsetof(ucontext_t, uc_mcontext) + HOST_CONTEXT_OFFSET;
	uint64_t words[sizeof host_context_registers];

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++)
		if (!sframe_read_word(&walk->reader, start + i * WORD, &words[i]))
			return ELFVET_SFRAME_UNREADABLE;
	enter_interrupted_frame(walk, words);
	if (!sframe_reader_knows(&walk->reader, walk->frame.sp))
		sframe_reader_init(&walk->reader, walk->frame.sp);
	return 0;
}

/* Frames without a table */

static bool find_row_by_code(struct walk *walk, uint64_t pc, struct elfvet_sframe_row *row)
{
	uint8_t around[HOST_CODE_BEFORE + HOST_CODE_SIZE] = {0};
	uint8_t *code = around + HOST_CODE_BEFORE;

	/* At the start of a mapping, nothing comes before. */
	return (read_code(walk, pc - HOST_CODE_BEFORE, around, sizeof around) ||
		read_code(walk, pc, code, HOST_CODE_SIZE)) &&
	       host_row_by_code(code, row);
}

/* Code that no module holds is believed only as the caller of more such code, as in a JIT compiler's. */
static bool may_be_return_address(struct walk *walk, uint64_t address)
{
	uint8_t before[HOST_CALL_SIZE];

	if (!find_table(walk, address - 1) && find_table(walk, walk->frame.pc))
		return false;
	return (read_code(walk, address - sizeof before, before, sizeof before) &&
		host_follows_call(before)) ||
	       is_trampoline(walk, address);
}

static int note_guess(struct walk *walk, bool sp_is_lower_bound)
{
	walk->sp_is_lower_bound = sp_is_lower_bound;
	walk->trace->has_guess = true;
	if (walk->trace->marks)
		walk->trace->marks[walk->trace->count] = ELFVET_SFRAME_MARK_GUESSED;
	return 0;
}

/*
 * An interrupted function may have made no frame record, and then the frame pointer would pass over its
 * caller. The link register shows that, if it leads to code with a table: any call that the function itself
 * had made would have left an address in code without one.
 */
static bool follow_link_register(struct walk *walk, uint64_t recorded)
{
	const struct elfvet_sframe_row leaf = {.cfa_rule = ELFVET_SFRAME_RULE_REGISTER,
					       .cfa_register = host_abi.sp};

	if (host_abi.fixed_ra_offset || walk->frame.after_call)
		return false;

	uint64_t link = sframe_register_value(&walk->stepper, host_abi.ra) & ~host_signature_mask();
	const struct elfvet_sframe *table = find_table(walk, link - 1);
	struct elfvet_sframe_row row;

	return link != recorded && table && elfvet_sframe_find(table, link - 1, &row) &&
	       may_be_return_address(walk, link) && !sframe_step_by_row(&walk->stepper, &leaf);
}

/* A frame record is the caller's frame pointer, and the return address above it. */
static int guess_caller(struct walk *walk)
{
	const struct elfvet_sframe_row record =
		sframe_row_of((struct sframe_rule){ELFVET_SFRAME_RULE_REGISTER, host_abi.fp, 2 * WORD},
			      (struct sframe_rule){ELFVET_SFRAME_RULE_AT_CFA, 0, -WORD},
			      (struct sframe_rule){ELFVET_SFRAME_RULE_AT_CFA, 0, -2 * WORD});
	uint64_t fp = walk->frame.fp;
	uint64_t address;

	if (fp % WORD || fp - walk->frame.sp > LARGEST_GUESSED_FRAME ||
	    !sframe_read_word(&walk->reader, fp + WORD, &address))
		return ELFVET_SFRAME_NO_ROW;
	address &= ~host_signature_mask();
	if (follow_link_register(walk, address))
		return note_guess(walk, true);
	if (may_be_return_address(walk, address) && !sframe_step_by_row(&walk->stepper, &record))
		return note_guess(walk, !HOST_RECORD_ENDS_FRAME);
	return ELFVET_SFRAME_NO_ROW;
}

/* The frame pointer leads to this frame's record, and the row says where that lies in the frame. */
static bool recover_sp(struct walk *walk, const struct elfvet_sframe_row *row)
{
	uint64_t sp = walk->frame.fp - row->fp_offset - row->cfa_offset;

	walk->sp_is_lower_bound = false;
	if (row->ra_rule == ELFVET_SFRAME_RULE_UNDEFINED || row->cfa_register == host_abi.fp)
		return true;
	if (row->cfa_register != host_abi.sp || row->fp_rule != ELFVET_SFRAME_RULE_AT_CFA ||
	    row->ra_offset != (int64_t)row->fp_offset + WORD || sp - walk->frame.sp > LARGEST_GUESSED_FRAME)
		return false;
	walk->frame.sp = sp;
	return true;
}

/* Steps */

static void remember(struct walk *walk, uint64_t instruction, const struct sframe_used_row *used)
{
	struct sframe_caches *caches = walk->modules->caches;
	union sframe_cache_entry entry = sframe_cache_pack(&host_abi, used->row);

	/* Outside the listed modules, code may change with no update. */
	if (!find_code(walk, instruction))
		return;
	if (!entry.word && used->has_dwarf)
		sframe_rare_rows_add(&caches->rare, &used->dwarf);
	sframe_cache_add(&caches->addresses, instruction, entry);
	if (!used->is_uniform)
		return;

	uint64_t start = MAX(used->dwarf.start, instruction - NEARBY_CODE);
	uint64_t end = MIN(used->dwarf.end, instruction + NEARBY_CODE);

	for (uint64_t block = howmany(start, SFRAME_CACHE_BLOCK); block < end / SFRAME_CACHE_BLOCK; block++)
		sframe_cache_add(&caches->blocks, block, entry);
}

static inline bool recall(struct sframe_caches *caches, uint64_t instruction, union sframe_cache_entry *entry)
{
	return sframe_cache_find(&caches->addresses, instruction, entry) ||
	       sframe_cache_find(&caches->blocks, instruction / SFRAME_CACHE_BLOCK, entry);
}

__attribute__((noinline)) static int step_after_guess(struct walk *walk, uint64_t instruction)
{
	const struct elfvet_sframe *table = find_table(walk, instruction);
	struct elfvet_sframe_row row;

	if (!table || !elfvet_sframe_find(table, instruction, &row) || row.signal_frame)
		return guess_caller(walk);
	return recover_sp(walk, &row) ? sframe_step_by_row(&walk->stepper, &row) : ELFVET_SFRAME_NO_ROW;
}

__attribute__((noinline)) static int step_by_table(struct walk *walk, uint64_t instruction)
{
	const struct elfvet_sframe *table = find_table(walk, instruction);
	const struct elfvet_sframe_frame before = walk->frame;
	struct sframe_used_row used;

	sframe_used_row_init(&used);

	int status = table ? sframe_step(&walk->stepper, table, &used) : ELFVET_SFRAME_NO_ROW;

	if ((status == ELFVET_SFRAME_NO_ROW || used.row.signal_frame) && is_trampoline(walk, before.pc)) {
		sframe_used_row_init(&used);
		used.row = sframe_outermost_row(true);
		remember(walk, instruction, &used);
		return leave_signal_frame(walk, before.sp);
	}
	if (status == ELFVET_SFRAME_NO_ROW) {
		sframe_used_row_init(&used);
		if (before.after_call || !find_row_by_code(walk, before.pc, &used.row))
			return guess_caller(walk);
		status = sframe_step_by_row(&walk->stepper, &used.row);
	}
	if (!used.row.signal_frame)
		remember(walk, instruction, &used);
	return status;
}

static int step(struct walk *walk)
{
	struct sframe_caches *caches = walk->modules->caches;
	uint64_t instruction = walk->frame.pc - walk->frame.after_call;
	union sframe_cache_entry entry;

	if (walk->sp_is_lower_bound)
		return step_after_guess(walk, instruction);
	if (walk->stepper.restores_registers || !recall(caches, instruction, &entry)) {
		const struct eh_frame_row *rare = sframe_rare_rows_find(&caches->rare, instruction);

		return rare ? sframe_step_by_dwarf(&walk->stepper, rare) : step_by_table(walk, instruction);
	}

	struct elfvet_sframe_row row = sframe_cache_expand(&host_abi, entry);

	return row.signal_frame ? leave_signal_frame(walk, walk->frame.sp)
				: sframe_step_by_row(&walk->stepper, &row);
}

/*
 * Takes the steps that nearly all of a walk consists of: the row is in the cache, the return address is on
 * the thread's stack, and the step succeeds. All else is left to step().
 */
static void take_usual_steps(struct walk *walk)
{
	const struct sframe_reader reader = walk->reader;
	struct sframe_caches *caches = walk->modules->caches;
	struct sframe_trail *trail = walk->trail;
	struct trace trace = *walk->trace;
	uint64_t instruction = walk->frame.pc - walk->frame.after_call;
	uint64_t sp = walk->frame.sp;
	uint64_t fp = walk->frame.fp;
	union sframe_cache_entry entry;

	while (trace.count < trace.capacity && recall(caches, instruction, &entry) && entry.ra_words) {
		uint64_t cfa = (entry.cfa_from_fp ? fp : sp) + entry.cfa_words * WORD;
		uint64_t ra_slot = cfa - entry.ra_words * WORD;
		uint64_t fp_slot = ra_slot - entry.fp_words * WORD;

		if (cfa <= sp || !sframe_reader_knows(&reader, ra_slot) ||
		    !sframe_reader_knows(&reader, fp_slot))
			break;

		uint64_t pc = sframe_known_word(ra_slot) & ~host_signature_mask();
		uint64_t saved_fp = sframe_known_word(fp_slot);

		if (!pc)
			break;
		instruction = pc - 1;
		sframe_trail_note(trail, trace.count - 1, ra_slot,
				  (uintptr_t)sframe_cache_slot(&caches->addresses, instruction));
		trace.addresses[trace.count++] = (void *)pc;
		sp = cfa;
		fp = entry.fp_words ? saved_fp : fp;
	}
	if (trace.count == walk->trace->count)
		return;
	walk->trace->count = trace.count;
	walk->frame = (struct elfvet_sframe_frame){.pc = instruction + 1,
						   .sp = sp,
						   .fp = fp,
						   .after_call = true,
						   .signature_mask = host_signature_mask()};
	walk->registers.known = 0;
}

static void record_frame(struct walk *walk)
{
	struct trace *trace = walk->trace;

	/* Whatever the row says: stripping changes no unsigned address. */
	walk->frame.pc &= ~host_signature_mask();
	if (trace->marks && !walk->frame.after_call)
		trace->marks[trace->count] = ELFVET_SFRAME_MARK_INTERRUPTED;
	trace->addresses[trace->count++] = (void *)walk->frame.pc;
}

/* The trace is full. It is complete all the same if its last frame has no caller. */
static int end_of_full_trace(struct walk *walk)
{
	struct trace nowhere = {0};

	walk->trace = &nowhere;
	return step(walk);
}

typedef void first_frame_fn(struct walk *walk, const uint64_t *words);

/* The first `careful_steps` restore every register. */
static int walk_once(const struct snapshot_contents *modules, first_frame_fn *enter, const uint64_t *words,
		     size_t careful_steps, struct trace *trace)
{
	struct walk walk; /* not zeroed: most of it is rarely used */

	walk.modules = modules;
	walk.trace = trace;
	walk.stepper = (struct sframe_stepper){
		&host_abi, &walk.frame, &walk.registers, false, sframe_read_word, &walk.reader, 0};
	walk.frame = (struct elfvet_sframe_frame){.signature_mask = host_signature_mask()};
	walk.sp_is_lower_bound = false;
	walk.registers.known = 0;
	if (careful_steps)
		host_add_constant_registers(&walk.registers);
	enter(&walk, words);
	sframe_reader_init(&walk.reader, walk.frame.sp);
	walk.trail = sframe_trail_of(&modules->caches->trails, walk.reader.start + walk.reader.size);
	sframe_trail_prefetch(walk.trail);

	trace->count = 0;
	trace->has_guess = false;
	if (trace->marks)
		memset(trace->marks, 0, trace->capacity);
	for (;;) {
		record_frame(&walk);
		walk.stepper.restores_registers = trace->count <= careful_steps;
		if (!walk.stepper.restores_registers && !walk.sp_is_lower_bound)
			take_usual_steps(&walk);
		if (trace->count == trace->capacity)
			return end_of_full_trace(&walk);

		int status = step(&walk);

		if (status)
			return status;
	}
}

/* Few rows need more than the stack and frame pointers. For those, the walk starts again with more care. */
static inline int make_trace(const struct elfvet_sframe_process *process, first_frame_fn *enter,
			     const uint64_t *words, struct trace *trace)
{
	if (!trace->capacity)
		return 0;

	struct sframe_snapshot *snapshot = sframe_snapshot_enter(process);
	int status;

	for (size_t careful_steps = 0;; careful_steps = MAX(trace->count, 2 * careful_steps)) {
		status = walk_once(&snapshot->contents, enter, words, careful_steps, trace);
		if (status != ELFVET_SFRAME_NO_REGISTER || trace->count <= careful_steps)
			break;
	}
	sframe_snapshot_leave(snapshot);
	return status;
}

/* Without marks, only the end can tell of a guess. */
static size_t finish(const struct trace *trace, int status, int *end)
{
	if (end)
		*end = trace->has_guess && !trace->marks ? ELFVET_SFRAME_GUESSED : status;
	return trace->count;
}

__attribute__((visibility("hidden"), used)) size_t
sframe_backtrace_from_caller(const struct elfvet_sframe_process *process, void **addresses, size_t capacity,
			     int *end, const uint64_t *saved);

size_t sframe_backtrace_from_caller(const struct elfvet_sframe_process *process, void **addresses,
				    size_t capacity, int *end, const uint64_t *saved)
{
	struct trace trace = {.addresses = addresses, .capacity = capacity};

	return finish(&trace, make_trace(process, enter_calling_frame, saved, &trace), end);
}

__asm__(".pushsection .text\n"
	".p2align 4\n"
	".globl elfvet_sframe_backtrace\n"
	".type elfvet_sframe_backtrace, %function\n"
	"elfvet_sframe_backtrace:\n"
	".cfi_startproc\n" HOST_BACKTRACE_ENTRY "\n"
	".cfi_endproc\n"
	".size elfvet_sframe_backtrace, . - elfvet_sframe_backtrace\n"
	".popsection");

size_t elfvet_sframe_backtrace_marked(const struct elfvet_sframe_process *process, const void *ucontext,
				      void **addresses, uint8_t *marks, size_t capacity, int *end)
{
	const void *words = (const char *)&((const ucontext_t *)ucontext)->uc_mcontext + HOST_CONTEXT_OFFSET;
	struct trace trace = {.addresses = addresses, .marks = marks, .capacity = capacity};

	return finish(&trace, make_trace(process, enter_interrupted_frame, words, &trace), end);
}

size_t elfvet_sframe_backtrace_context(const struct elfvet_sframe_process *process, const void *ucontext,
				       void **addresses, size_t capacity, int *end)
{
	return elfvet_sframe_backtrace_marked(process, ucontext, addresses, NULL, capacity, end);
}

#endif
