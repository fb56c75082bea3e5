/* The Go runtime's table of functions, which stripping leaves in place. Go 1.16 and later. */
#include "object/source.h"

#include "elf/note.h"

#define MAGIC_GO_1_16 0xfffffffaU
#define MAGIC_GO_1_18 0xfffffff0U
#define MAGIC_GO_1_20 0xfffffff1U

enum {
	HEADER_SIZE = 8
};

struct go_table {
	uint64_t function_count;
	uint64_t text_start;
	uint64_t functions_address;
	struct span functions;
	struct span names;
	size_t field_size; /* 4 for offsets from text_start; before Go 1.18, that of whole addresses */
};

static struct span span_from(struct span bytes, uint64_t offset)
{
	return span_slice(bytes, offset, bytes.size - offset);
}

static uint64_t find_text_start(const struct object *object, uint64_t slot)
{
	const struct section *text = image_find_section(object->source->image, ".text");
	uint64_t address;

	if (object_read_pointer(object, slot, &address) && address)
		return address;

	/* Newer releases leave the field zero. */
	const struct symbol *symbol = symbols_find(&object->source->symbols, "runtime.text");

	if (symbol)
		return symbol->address;
	return text && !image_find_section(object->source->image, ".eh_frame") ? text->header.sh_addr : 0;
}

static bool open_table(struct go_table *table, const struct object *object, uint64_t address)
{
	const struct image *image = object->source->image;
	struct span bytes = image_bytes_at(image, address);
	struct cursor cursor = image_cursor(image, bytes);
	uint32_t magic = cursor_u32(&cursor);
	size_t word = image->pointer_size;

	if ((magic != MAGIC_GO_1_16 && magic != MAGIC_GO_1_18 && magic != MAGIC_GO_1_20) ||
	    cursor_u16(&cursor) != 0 || cursor_u8(&cursor) != object->machine->insn_alignment ||
	    cursor_u8(&cursor) != word)
		return false;
	*table = (struct go_table){.function_count = cursor_unsigned(&cursor, word), .field_size = word};
	cursor_bytes(&cursor, word); /* the number of source files */
	if (magic != MAGIC_GO_1_16) {
		table->field_size = sizeof(uint32_t);
		table->text_start = find_text_start(object, address + cursor.offset);
		cursor_bytes(&cursor, word);
		if (!table->text_start)
			return false;
	}
	table->names = span_from(bytes, cursor_unsigned(&cursor, word));
	cursor_bytes(&cursor, 3 * word); /* the tables of units, files and lines */

	uint64_t functions_offset = cursor_unsigned(&cursor, word);

	table->functions = span_from(bytes, functions_offset);
	table->functions_address = address + functions_offset;
	return !cursor.failed && table->function_count &&
	       table->function_count < table->functions.size / (2 * table->field_size);
}

static bool is_go_program(const struct image *image)
{
	struct note_reader reader = {.image = image};
	struct note note;

	while (note_next(&reader, &note))
		if (note_has_owner(&note, "Go"))
			return true;
	return image_find_section(image, ".go.buildinfo") != NULL;
}

static bool find_table(struct go_table *table, const struct object *object)
{
	const struct section *section = image_find_section(object->source->image, ".gopclntab");

	if (section)
		return open_table(table, object, section->header.sh_addr);
	if (!is_go_program(object->source->image))
		return false;
	/* An external linker merges the table into another section. */
	vector_for_each (region, &object->source->image->regions)
		for (size_t offset = 0; offset + HEADER_SIZE < region->bytes.size; offset += HEADER_SIZE)
			if (region->bytes.data[offset + 1] == 0xff &&
			    open_table(table, object, region->address + offset))
				return true;
	return false;
}

static uint64_t read_entry_address(const struct object *object, const struct go_table *table, uint64_t index)
{
	uint64_t slot = table->functions_address + index * 2 * table->field_size;
	uint64_t value = 0;

	if (table->text_start)
		image_read(object->source->image, slot, table->field_size, &value);
	else
		object_read_pointer(object, slot, &value);
	return table->text_start + value;
}

static const char *read_name(const struct object *object, const struct go_table *table, uint64_t index)
{
	struct cursor cursor = image_cursor(object->source->image, table->functions);

	cursor_seek(&cursor, (index * 2 + 1) * table->field_size);
	cursor_seek(&cursor, cursor_unsigned(&cursor, table->field_size) + table->field_size);

	uint32_t offset = cursor_u32(&cursor);

	return cursor.failed ? NULL : span_string(table->names, offset);
}

void source_add_go_functions(struct object *object)
{
	struct go_table table;

	if (!find_table(&table, object))
		return;
	for (uint64_t i = 0; i < table.function_count; i++) {
		uint64_t address = read_entry_address(object, &table, i);
		uint64_t end = read_entry_address(object, &table, i + 1);

		if (address < end && end - address <= code_at(&object->code, address).size)
			vector_push(&object->starts, (struct start){
							     .address = address,
							     .end = end,
							     .name = read_name(object, &table, i),
							     .evidence = EVIDENCE_BIT(EVIDENCE_RUNTIME_TABLE),
							     .is_go = true,
						     });
	}
}
