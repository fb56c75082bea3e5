#include "program/seeds.h"

#include "program/unwind_view.h"

static void add_start(struct program *program, struct start start)
{
	struct span code = code_at(&program->code, start.address);

	if (code.size == 0)
		return;
	if (start.end <= start.address)
		start.end = 0;
	start.end = MIN(start.end, start.address + code.size);
	vector_push(&program->starts, start);
}

/* On x86-64 a signal trampoline's entry starts a byte early, for unwinders that look at pc - 1. */
static uint64_t first_instruction(const struct program *program, const struct cfi_fde *fde)
{
	if (!cfi_fde_cie(&program->unwind, fde)->signal_frame || program->machine->insn_alignment > 1)
		return fde->start;
	return fde->start % 2 ? fde->start + 1 : fde->start;
}

/* With PAuth_LR, Clang marks the return address as signed just before the instruction that signs it. */
static bool starts_with_signing(const struct program *program, const struct cfi_fde *fde)
{
	struct insn insn;

	return program_decode(program, fde->start, &insn) && insn.op == OP_SIGN;
}

/* GCC puts a nop before a landing pad that would start a cold part, and describes the frame after it. */
static uint64_t after_leading_nop(const struct program *program, const struct cfi_fde *fde)
{
	uint64_t second = fde->start + program->machine->insn_alignment;

	return fde->lsda && second < fde->end
		       ? code_skip_padding(&program->code, program->machine, fde->start, second)
		       : fde->start;
}

/* Whether the FDE's first instruction is a step forward, so that its first row is the CIE's. */
static bool starts_with_initial_row(const struct program *program, const struct cfi_fde *fde)
{
	struct span instructions = cfi_fde_instructions(&program->unwind, fde);
	size_t offset = 0;

	while (offset < instructions.size && instructions.data[offset] == DW_CFA_nop)
		offset++;
	return offset == instructions.size ||
	       (instructions.data[offset] > DW_CFA_advance_loc && instructions.data[offset] < DW_CFA_offset &&
		cfi_fde_cie(&program->unwind, fde)->code_alignment);
}

static struct frame_rule rule_at(const struct program *program, struct cfi_rows *rows,
				 const struct cfi_fde *fde, uint64_t address)
{
	cfi_rows_begin(rows, &program->unwind, fde);
	return cfi_rows_seek(rows, address) ? frame_rule_of(program, fde, &rows->row)
					    : (struct frame_rule){0};
}

static void add_unwind_entries(struct program *program)
{
	struct cfi_rows rows = {0};
	const struct cfi_fde *with_initial_row = NULL; /* the last FDE, if `rule` is its CIE's */
	struct frame_rule rule = {0};

	vector_for_each (fde, &program->unwind.fdes) {
		struct start start = {first_instruction(program, fde), fde->end, fde, NULL, START_DECLARED};
		uint64_t address = after_leading_nop(program, fde);
		bool has_initial_row = address == fde->start && starts_with_initial_row(program, fde);

		if (!has_initial_row || !with_initial_row || with_initial_row->cie != fde->cie)
			rule = rule_at(program, &rows, fde, address);
		with_initial_row = has_initial_row ? fde : NULL;
		if (rule.state == FRAME_BUILT || (rule.is_signed && !starts_with_signing(program, fde)))
			start.flags |= START_FRAGMENT;
		if (fde->lsda)
			start.flags |= START_HAS_HANDLERS;
		add_start(program, start);
	}
	cfi_rows_deinit(&rows);
}

/* Cold parts and block sections of GCC and Clang, and the erratum veneers of GNU ld and lld. */
static bool names_fragment(const char *name)
{
	const char *cold = strstr(name, ".cold");

	/* LLVM's NAME.cold.N is a function of its own, which is called. */
	if (cold && cold[strlen(".cold")] == '\0')
		return true;
	return strstr(name, ".__part.") || string_starts_with(name, "e843419@") ||
	       string_starts_with(name, "__erratum_") || string_starts_with(name, "__CortexA53843419_");
}

static void add_symbols(struct program *program)
{
	vector_for_each (symbol, &program->symbols.by_address) {
		bool is_fragment = symbol->binding == STB_LOCAL && names_fragment(symbol->name);

		if (symbol_is_function(symbol))
			add_start(program,
				  (struct start){
					  .address = symbol->address,
					  .end = symbol->address + symbol->size,
					  .flags = START_DECLARED | (is_fragment ? START_FRAGMENT : 0),
				  });
	}
}

static void add_startup_function(struct program *program, uint64_t address)
{
	if (address)
		add_start(program,
			  (struct start){.address = address, .flags = START_DECLARED | START_STARTUP});
}

static void add_startup_list(struct program *program, uint64_t address, uint64_t size)
{
	const struct image *image = program->image;
	uint64_t target;

	size = MIN(size, image_bytes_at(image, address).size);
	for (uint64_t offset = 0; offset < size; offset += image->pointer_size)
		if (pointers_read(&program->pointers, image, address + offset, &target))
			add_startup_function(program, target);
}

static void add_startup_functions(struct program *program)
{
	static const struct {
		int64_t tag;
		int64_t size_tag;
		uint32_t section_type;
	} lists[] = {
		{DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ, SHT_PREINIT_ARRAY},
		{DT_INIT_ARRAY, DT_INIT_ARRAYSZ, SHT_INIT_ARRAY},
		{DT_FINI_ARRAY, DT_FINI_ARRAYSZ, SHT_FINI_ARRAY},
	};
	const struct image *image = program->image;

	/* Older linkers give a library the start of .text as its entry point, which means nothing. */
	if (image->header.e_type == ET_EXEC || !image_dynamic_value(image, DT_SONAME) ||
	    image_find_segment(image, PT_INTERP))
		add_startup_function(program, image->header.e_entry);
	add_startup_function(program, image_dynamic_value(image, DT_INIT));
	add_startup_function(program, image_dynamic_value(image, DT_FINI));
	/* A static program has these two functions without the tags. */
	vector_for_each (section, &image->sections)
		if (!image_is_relocatable(image) &&
		    (strcmp(section->name, ".init") == 0 || strcmp(section->name, ".fini") == 0))
			add_startup_function(program, section->header.sh_addr);
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
		const struct section *section = image_find_section_of_type(image, lists[i].section_type);

		if (section)
			add_startup_list(program, section->header.sh_addr, section->header.sh_size);
		else
			add_startup_list(program, image_dynamic_value(image, lists[i].tag),
					 image_dynamic_value(image, lists[i].size_tag));
	}
}

/* The first source to give a size wins: an unwind entry's is exact, a symbol's is typed by hand. */
static void merge_equal_starts(struct program *program)
{
	size_t kept = 0;

	vector_for_each (start, &program->starts) {
		struct start *last = kept ? &program->starts.items[kept - 1] : NULL;

		if (!last || last->address != start->address) {
			program->starts.items[kept++] = *start;
			continue;
		}
		last->flags |= start->flags;
		last->end = last->end ? last->end : start->end;
		last->name = last->name ? last->name : start->name;
	}
	program->starts.count = kept;
}

void seeds_find_starts(struct program *program)
{
	vector_reserve(&program->starts, program->unwind.fdes.count + program->symbols.by_address.count);
	add_unwind_entries(program);
	seeds_add_go_functions(program);
	add_symbols(program);
	add_startup_functions(program);
	sorted_sort(SORTED(&program->starts));
	merge_equal_starts(program);
}
