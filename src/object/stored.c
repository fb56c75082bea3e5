/* Code addresses that stand in data, data that stands in code, and code that the kernel patches. */
#include "object/source.h"

/* Lists of places for a tool or the kernel to patch or look up. Nothing branches through them. */
static bool lists_places(const struct section *section)
{
	static const char *const prefixes[] = {
		"__patchable_function_entries",
		"__mcount_loc",
		"__sancov_pcs",
		"__rseq_",
		"__ex_table",
		"__bug_table",
		"__jump_table",
		"xray_",
		".altinstr",
		".parainstructions",
		".discard",
		".eh_frame",
		".sframe",
		".gcc_except_table",
		".gopclntab",
		".llvm_stackmaps",
		".init.ftrace",
		"_kprobe_blacklist",
		"_error_injection_whitelist",
	};

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (string_starts_with(section->name, prefixes[i]))
			return true;
	return false;
}

static void add_relocated(struct object *object)
{
	VECTOR(struct address_range) ignored = {0};

	vector_for_each (section, &object->source->image->sections)
		if ((section->header.sh_flags & SHF_ALLOC) && lists_places(section))
			vector_push(&ignored,
				    (struct address_range){section->header.sh_addr,
							   section->header.sh_addr + section->bytes.size});
	sorted_sort(SORTED(&ignored));
	vector_for_each (pointer, &object->source->pointers.by_slot) {
		const struct address_range *range = sorted_floor(SORTED(&ignored), pointer->slot);
		bool is_taken = pointer->kind == POINTER_PLAIN || pointer->kind == POINTER_RESOLVED;

		if (is_taken && pointer->target && !(range && pointer->slot < range->end) &&
		    code_at(&object->code, pointer->target).size)
			vector_push(&object->stored,
				    (struct stored_address){pointer->target, pointer->slot, true});
	}
	vector_deinit(&ignored);
}

static void add_words(struct object *object, uint64_t address, struct span bytes)
{
	const struct image *image = object->source->image;
	size_t size = image->pointer_size;

	for (size_t offset = -address % size; offset + size <= bytes.size; offset += size) {
		uint64_t word = load_unsigned(bytes.data + offset, size, image->big_endian);

		if (code_at(&object->code, word).size &&
		    !pointers_at(&object->source->pointers, address + offset))
			vector_push(&object->stored, (struct stored_address){word, address + offset, false});
	}
}

static bool holds_program_data(const struct section *section)
{
	uint32_t type = section->header.sh_type;

	return (section->header.sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC &&
	       !lists_places(section) &&
	       (type == SHT_PROGBITS || type == SHT_INIT_ARRAY || type == SHT_FINI_ARRAY ||
		type == SHT_PREINIT_ARRAY);
}

/* A file with fixed addresses has no relocations for its pointers, so any word may be one. */
static void add_unrelocated(struct object *object)
{
	const struct image *image = object->source->image;
	size_t bytes_left = image->bytes.size;

	vector_for_each (section, &image->sections) {
		if (holds_program_data(section) && section->bytes.size <= bytes_left) {
			add_words(object, section->header.sh_addr, section->bytes);
			bytes_left -= section->bytes.size;
		}
	}
	vector_for_each (region, &image->regions) {
		if (object->code.from_segments && region->bytes.size <= bytes_left) {
			add_words(object, region->address, region->bytes);
			bytes_left -= region->bytes.size;
		}
	}
}

void object_scan_offsets(const struct object *object, address_visitor *visit, void *context)
{
	const struct image *image = object->source->image;
	size_t bytes_left = image->bytes.size;

	vector_for_each (section, &image->sections) {
		struct cursor cursor = image_cursor(image, section->bytes);

		if (!holds_program_data(section) || section->bytes.size > bytes_left)
			continue;
		bytes_left -= section->bytes.size;
		for (uint64_t slot = section->header.sh_addr; cursor_remaining(&cursor) >= sizeof(int32_t);
		     slot += sizeof(int32_t))
			visit(context, slot + (uint64_t)cursor_signed(&cursor, sizeof(int32_t)));
	}
}

void source_find_stored_addresses(struct object *object)
{
	add_relocated(object);
	if (object->source->image->header.e_type == ET_EXEC)
		add_unrelocated(object);
	sorted_sort(SORTED(&object->stored));
}

void source_find_marked_data(struct object *object)
{
	bool last_is_open = false; /* a $d range, which the next $x ends */

	vector_for_each (symbol, &object->source->symbols.by_address) {
		bool is_mapping = symbol_is_mapping(symbol);

		if (!is_mapping && !(symbol->type == STT_OBJECT && symbol->size))
			continue;

		const struct code_area *area = code_area_at(&object->code, symbol->address);
		bool within_last = object->data.count && symbol->address < vector_last(&object->data)->end;

		if (is_mapping && symbol->name[1] == 'x') {
			if (within_last && last_is_open)
				vector_last(&object->data)->end = symbol->address;
		} else if (area && !within_last) {
			uint64_t room = code_area_end(area) - symbol->address;
			uint64_t size = is_mapping ? room : MIN(symbol->size, room);

			vector_push(&object->data,
				    (struct address_range){symbol->address, symbol->address + size});
			last_is_open = is_mapping;
		}
	}
}

/* Each entry of the table has two offsets, each from its own field, and the key. */
void source_find_patched_jumps(struct object *object)
{
	enum {
		ENTRY_SIZE = 16
	};
	const struct image *image = object->source->image;
	const struct section *table = image_find_section(image, "__jump_table");

	for (size_t offset = 0; table && offset + ENTRY_SIZE <= table->bytes.size; offset += ENTRY_SIZE) {
		struct cursor cursor = image_cursor(image, span_slice(table->bytes, offset, ENTRY_SIZE));
		uint64_t entry = table->header.sh_addr + offset;
		uint64_t site = entry + (uint64_t)cursor_signed(&cursor, sizeof(int32_t));
		uint64_t target = entry + sizeof(int32_t) + (uint64_t)cursor_signed(&cursor, sizeof(int32_t));

		vector_push(&object->patched_jumps, (struct patched_jump){site, target});
	}
	sorted_sort(SORTED(&object->patched_jumps));
}
