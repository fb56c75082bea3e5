/* Where the file says that code begins, and where it says that others enter it. */
#include "object/source.h"

#include "object/unwind_claims.h"

static void add_start(struct object *object, struct start start)
{
	struct span code = code_at(&object->code, start.address);

	if (code.size == 0)
		return;
	if (start.end <= start.address)
		start.end = 0;
	start.end = MIN(start.end, start.address + code.size);
	vector_push(&object->starts, start);
}

/* A signal trampoline's entry may start early, for unwinders that look at pc - 1. */
static uint64_t first_instruction(const struct object *object, const struct cfi_fde *fde)
{
	bool is_early = cfi_fde_cie(&object->unwind, fde)->signal_frame && fde->start % 2;

	return fde->start + (is_early ? object->machine->signal_entry_lead : 0);
}

/* With PAuth_LR, Clang marks the return address as signed just before the instruction that signs it. */
static bool starts_with_signing(const struct object *object, const struct cfi_fde *fde)
{
	struct insn insn;

	return code_decode(&object->code, fde->start, &insn) && insn.op == OP_SIGN;
}

/* GCC puts a nop before a landing pad that would start a cold part, and describes the frame after it. */
static uint64_t after_leading_nop(const struct object *object, const struct cfi_fde *fde)
{
	uint64_t second = fde->start + object->machine->insn_alignment;

	return fde->lsda && second < fde->end ? code_skip_padding(&object->code, fde->start, second)
					      : fde->start;
}

/* Whether the FDE's first instruction is a step forward, so that its first row is the CIE's. */
static bool starts_with_initial_row(const struct object *object, const struct cfi_fde *fde)
{
	struct span instructions = cfi_fde_instructions(&object->unwind, fde);
	size_t offset = 0;

	while (offset < instructions.size && instructions.data[offset] == DW_CFA_nop)
		offset++;
	return offset == instructions.size ||
	       (instructions.data[offset] > DW_CFA_advance_loc && instructions.data[offset] < DW_CFA_offset &&
		cfi_fde_cie(&object->unwind, fde)->code_alignment);
}

static struct frame_claim rule_at(const struct object *object, struct cfi_rows *rows,
				  const struct cfi_fde *fde, uint64_t address)
{
	cfi_rows_begin(rows, &object->unwind, fde);
	return cfi_rows_seek(rows, address) ? frame_claim_of(object, fde, &rows->row)
					    : (struct frame_claim){0};
}

/* `repair` starts each entry for its stubs with a word of zeros, as no function could start. */
static bool starts_with_zeros(const struct object *object, const struct cfi_fde *fde)
{
	unsigned length = object->machine->fixed_length;
	uint64_t word;

	return length && fde->end - fde->start > length &&
	       object_loads_apart(object, fde->start, object->unwind.fdes.items[0].start) &&
	       object_read(object, fde->start, length, &word) && word == 0;
}

static void add_unwind_entries(struct object *object)
{
	struct cfi_rows rows = {0};
	const struct cfi_fde *with_initial_row = NULL; /* the last FDE, if `rule` is its CIE's */
	struct frame_claim rule = {0};

	vector_for_each (fde, &object->unwind.fdes) {
		struct start start = {.address = first_instruction(object, fde),
				      .end = fde->end,
				      .fde = fde,
				      .evidence = EVIDENCE_BIT(EVIDENCE_UNWIND_CLAIM)};
		uint64_t address = after_leading_nop(object, fde);
		bool has_initial_row = address == fde->start && starts_with_initial_row(object, fde);

		if (!has_initial_row || !with_initial_row || with_initial_row->cie != fde->cie)
			rule = rule_at(object, &rows, fde, address);
		with_initial_row = has_initial_row ? fde : NULL;
		start.holds_detours = starts_with_zeros(object, fde);
		start.claims_part = start.holds_detours || rule.state == CLAIMS_FRAME || rule.saves ||
				    (rule.is_signed && !starts_with_signing(object, fde));
		add_start(object, start);
	}
	cfi_rows_deinit(&rows);
}

/* Cold parts and block sections of GCC and Clang, and the erratum veneers of GNU ld and lld. */
static bool names_part(const char *name)
{
	const char *cold = strstr(name, ".cold");

	/* LLVM's NAME.cold.N is a function of its own, which is called. */
	if (cold && cold[strlen(".cold")] == '\0')
		return true;
	return strstr(name, ".__part.") || string_starts_with(name, "e843419@") ||
	       string_starts_with(name, "__erratum_") || string_starts_with(name, "__CortexA53843419_");
}

static void add_entrance(struct object *object, uint64_t address, enum entrance_kind kind)
{
	if (address && code_at(&object->code, address).size)
		vector_push(&object->entrances, (struct entrance){address, kind});
}

static void add_symbols(struct object *object)
{
	vector_for_each (symbol, &object->source->symbols.by_address) {
		/* Once a file is linked, it holds all the code that can name a hidden symbol. */
		bool is_global = object->is_linked ? !symbol->hidden : symbol->binding != STB_LOCAL;
		struct start start = {
			.address = symbol->address,
			.end = symbol->address + symbol->size,
			.evidence = EVIDENCE_BIT(EVIDENCE_SYMBOL) |
				    (symbol->exported ? EVIDENCE_BIT(EVIDENCE_EXPORTED) : 0),
			.claims_part = !is_global && names_part(symbol->name),
			.is_global = is_global,
		};

		if (symbol_is_function(symbol))
			add_start(object, start);
		if (symbol->type == STT_GNU_IFUNC)
			add_entrance(object, symbol->address, ENTRANCE_RESOLVER);
		else if (symbol->exported && (symbol->type == STT_FUNC || symbol->type == STT_NOTYPE))
			add_entrance(object, symbol->address,
				     symbol->type == STT_FUNC ? ENTRANCE_EXPORT : ENTRANCE_UNTYPED_EXPORT);
	}
}

static void add_startup_function(struct object *object, uint64_t address)
{
	if (address)
		add_start(object,
			  (struct start){.address = address, .evidence = EVIDENCE_BIT(EVIDENCE_STARTUP)});
}

static void add_startup_list(struct object *object, uint64_t address, uint64_t size)
{
	const struct image *image = object->source->image;
	uint64_t target;

	size = MIN(size, image_bytes_at(image, address).size);
	for (uint64_t offset = 0; offset < size; offset += image->pointer_size)
		if (object_read_pointer(object, address + offset, &target))
			add_startup_function(object, target);
}

static void add_startup_functions(struct object *object)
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
	const struct image *image = object->source->image;

	/* Older linkers give a library the start of .text as its entry point, which means nothing. */
	if (image->header.e_type == ET_EXEC || !image_dynamic_value(image, DT_SONAME) ||
	    image_find_segment(image, PT_INTERP))
		add_startup_function(object, image->header.e_entry);
	add_startup_function(object, image_dynamic_value(image, DT_INIT));
	add_startup_function(object, image_dynamic_value(image, DT_FINI));
	/* The dynamic loader jumps to the entry point; the kernel starts a static program by no branch. */
	if (image_find_segment(image, PT_INTERP))
		add_entrance(object, image->header.e_entry, ENTRANCE_ENTRY_POINT);
	add_entrance(object, image_dynamic_value(image, DT_INIT), ENTRANCE_INIT);
	add_entrance(object, image_dynamic_value(image, DT_FINI), ENTRANCE_FINI);
	/* A static program has these two functions without the tags. */
	vector_for_each (section, &image->sections)
		if (!image_is_relocatable(image) &&
		    (strcmp(section->name, ".init") == 0 || strcmp(section->name, ".fini") == 0))
			add_startup_function(object, section->header.sh_addr);
	for (size_t i = 0; i < ARRAY_LENGTH(lists); i++) {
		const struct section *section = image_find_section_of_type(image, lists[i].section_type);

		if (section)
			add_startup_list(object, section->header.sh_addr, section->header.sh_size);
		else
			add_startup_list(object, image_dynamic_value(image, lists[i].tag),
					 image_dynamic_value(image, lists[i].size_tag));
	}
}

static bool binds_lazily(const struct image *image)
{
	return !(image_dynamic_value(image, DT_FLAGS) & DF_BIND_NOW) &&
	       !(image_dynamic_value(image, DT_FLAGS_1) & DF_1_NOW);
}

static void add_stub_entrances(struct object *object)
{
	const struct image *image = object->source->image;
	struct symbol_entries symbols = symbols_dynamic_entries(image);
	struct symbol_entry symbol;
	uint64_t last_target = 0;
	uint64_t target;
	bool is_lazy = binds_lazily(image);

	vector_for_each (pointer, &object->source->pointers.by_slot) {
		if (pointer->kind != POINTER_PLT_SLOT || !is_lazy ||
		    !image_read(image, pointer->slot, image->pointer_size, &target) || target == last_target)
			continue;
		add_entrance(object, target, ENTRANCE_LAZY_STUB);
		last_target = target;
	}
	for (size_t i = 1; image->header.e_type == ET_EXEC && object_symbol(image, &symbols, i, &symbol); i++)
		if (symbol.raw.st_shndx == SHN_UNDEF && GELF_ST_TYPE(symbol.raw.st_info) == STT_FUNC)
			add_entrance(object, symbol.raw.st_value, ENTRANCE_STAND_IN);
}

/* The first source to give a size wins: an unwind entry's is exact, a symbol's is typed by hand. */
static void merge_equal_starts(struct object *object)
{
	size_t kept = 0;

	vector_for_each (start, &object->starts) {
		struct start *last = kept ? &object->starts.items[kept - 1] : NULL;

		if (!last || last->address != start->address) {
			object->starts.items[kept++] = *start;
			continue;
		}
		last->evidence |= start->evidence;
		last->claims_part |= start->claims_part;
		last->is_global |= start->is_global;
		last->is_go |= start->is_go;
		last->end = last->end ? last->end : start->end;
		last->name = last->name ? last->name : start->name;
	}
	object->starts.count = kept;
}

void source_find_starts(struct object *object)
{
	vector_reserve(&object->starts, object->unwind.fdes.count + object->source->symbols.by_address.count);
	add_unwind_entries(object);
	source_add_go_functions(object);
	add_symbols(object);
	add_startup_functions(object);
	if (object->is_linked)
		add_stub_entrances(object);
	sorted_sort(SORTED(&object->starts));
	merge_equal_starts(object);
}
