#include "rewrite/edit/tables.h"

#include "rewrite/sframe/add.h"

enum {
	TABLE_ALIGNMENT = 8
};

static struct cfi_writer next_writer(const struct appender *copy)
{
	return (struct cfi_writer){.address = append_next_address(copy, SHF_ALLOC, TABLE_ALIGNMENT)};
}

void new_tables_init(struct new_tables *tables, struct appender *copy)
{
	*tables = (struct new_tables){.exceptions = next_writer(copy), .copy = copy};
}

void new_tables_deinit(struct new_tables *tables)
{
	buffer_deinit(&tables->exceptions.buffer);
	buffer_deinit(&tables->programs);
	vector_deinit(&tables->entries);
}

void new_tables_add(struct new_tables *tables, const struct cfi_cie *cie, struct cfi_fde fde,
		    struct span instructions)
{
	fde.instructions = tables->programs.bytes.count;
	fde.instructions_size = instructions.size;
	buffer_append(&tables->programs, instructions.data, instructions.size);
	vector_push(&tables->entries, (struct new_entry){cie, fde});
}

static size_t append_table(struct appender *copy, const char *name, const struct cfi_writer *writer)
{
	struct new_section section = {
		.name = name,
		.type = SHT_PROGBITS,
		.flags = SHF_ALLOC,
		.alignment = TABLE_ALIGNMENT,
		.bytes = buffer_span(&writer->buffer),
	};

	return append_section(copy, &section);
}

static bool renew_sframe(struct appender *copy, const struct cfi_target *target,
			 const struct cfi_writer *eh_frame, struct error *error)
{
	unsigned version = sframe_version_to_keep(copy->image);
	CLEANUP(cfi_table_deinit) struct cfi_table merged = {.target = *target};
	CLEANUP(sframe_addition_deinit) struct sframe_addition added = {0};

	if (!version)
		return true;
	cfi_table_add(&merged, &(struct cfi_section){CFI_EH_FRAME, buffer_span(&eh_frame->buffer),
						     eh_frame->address, false});
	return sframe_append(copy, &merged, version, &added, error);
}

bool new_tables_append(struct new_tables *tables, const struct cfi_target *target,
		       const char *exceptions_section, struct error *error)
{
	struct appender *copy = tables->copy;

	if (tables->exceptions.buffer.bytes.count)
		append_table(copy, exceptions_section, &tables->exceptions);

	struct cfi_eh_frame frame = {.writer = next_writer(copy)};

	vector_for_each (entry, &tables->entries)
		cfi_eh_frame_add(&frame, entry->cie, &entry->fde,
				 span_slice(buffer_span(&tables->programs), entry->fde.instructions,
					    entry->fde.instructions_size));
	cfi_eh_frame_finish(&frame);
	append_table(copy, ".eh_frame", &frame.writer);

	struct cfi_writer header = next_writer(copy);

	cfi_eh_frame_write_header(&frame, &header);
	append_describe(copy, PT_GNU_EH_FRAME, append_table(copy, ".eh_frame_hdr", &header));

	bool ok = !(tables->exceptions.out_of_reach || frame.writer.out_of_reach || header.out_of_reach) ||
		  error_set(error, "the unwind tables would lie more than 2 GiB from what they describe");

	ok = ok && renew_sframe(copy, target, &frame.writer, error);
	buffer_deinit(&header.buffer);
	cfi_eh_frame_deinit(&frame);
	return ok;
}
