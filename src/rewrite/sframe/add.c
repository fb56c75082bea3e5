#include "rewrite/sframe/add.h"

#include "base/memory.h"
#include "object/unwind_tables.h"
#include "rewrite/sframe/encode.h"
#include "rewrite/sframe/load.h"
#include "rewrite/sframe/original.h"

#include <inttypes.h>

enum {
	SECTION_ALIGNMENT = 8
};

/* One FDE becomes several SFrame functions if part of it is a PLT, or if it has too many rows. */
struct piece {
	uint64_t start;
	uint64_t end;
	size_t first_row;
	size_t row_count;
	bool repeats;
};

struct converter {
	const struct cfi_table *cfi;
	struct sframe_encoder encoder;
	struct cfi_rows source;
	/* Of the FDE in hand. */
	VECTOR(struct piece) pieces;
	VECTOR(struct sframe_new_row) rows;
};

static void begin_piece(struct converter *converter, uint64_t start, bool repeats)
{
	vector_push(&converter->pieces,
		    (struct piece){.start = start, .first_row = converter->rows.count, .repeats = repeats});
}

static void add_row(struct converter *converter, uint64_t address, struct elfvet_sframe_row row)
{
	struct piece *piece = vector_last(&converter->pieces);

	if (piece->row_count && sframe_row_equal(&vector_last(&converter->rows)->row, &row))
		return;
	vector_push(&converter->rows, (struct sframe_new_row){address - piece->start, row});
	piece->row_count++;
}

/* Gives NULL, or why the format cannot express the current row. */
static const char *convert_row(struct converter *converter, const struct cfi_cie *cie, uint64_t end)
{
	uint64_t start = converter->source.row.start;
	struct sframe_translation wanted =
		sframe_translate_row(converter->encoder.abi, cie, &converter->source.row);
	const struct piece *last = converter->pieces.count ? vector_last(&converter->pieces) : NULL;
	const char *obstacle =
		wanted.obstacle ? wanted.obstacle : sframe_encoder_obstacle(&converter->encoder, &wanted.row);

	if (obstacle)
		return obstacle;
	/* Readers count stubs from the function's start or from address 0; aligned, both agree. */
	if (wanted.plt_push_end && start % SFRAME_PLT_ENTRY_SIZE)
		return "the PLT is not aligned";
	if (!last || last->repeats || wanted.plt_push_end || last->row_count == UINT16_MAX)
		begin_piece(converter, start, wanted.plt_push_end);
	add_row(converter, start, wanted.row);
	if (wanted.plt_push_end && wanted.plt_push_end < end - start)
		add_row(converter, start + wanted.plt_push_end,
			sframe_translation_at(&wanted, wanted.plt_push_end));
	vector_last(&converter->pieces)->end = end;
	return NULL;
}

/* Gives NULL, or why the FDE is left out; converter->source then stands at the row to blame. */
static const char *convert_fde(struct converter *converter, const struct cfi_fde *fde, uint64_t end)
{
	const struct cfi_cie *cie = cfi_fde_cie(converter->cfi, fde);
	struct cfi_rows *source = &converter->source;

	converter->pieces.count = converter->rows.count = 0;
	cfi_rows_begin(source, converter->cfi, fde);
	if (end - fde->start > UINT32_MAX)
		return "the function is larger than 4 GiB";
	while (cfi_rows_next(source) && source->row.start < end) {
		const char *obstacle = convert_row(converter, cie, MIN(source->row.end, end));

		if (obstacle)
			return obstacle;
	}
	if (source->damage.cause)
		return source->damage.cause;

	vector_for_each (piece, &converter->pieces)
		sframe_encoder_add(&converter->encoder,
				   &(struct sframe_new_function){
					   .start = piece->start,
					   .size = piece->end - piece->start,
					   .repeat_size = piece->repeats ? SFRAME_PLT_ENTRY_SIZE : 0,
					   .signal_frame = cie->signal_frame,
					   .b_key = cie->b_key,
					   .rows = &converter->rows.items[piece->first_row],
					   .row_count = piece->row_count,
				   });
	return NULL;
}

static void convert(struct converter *converter, struct sframe_addition *added)
{
	vector_for_each (fde, &converter->cfi->fdes) {
		uint64_t end = sframe_fde_reach(converter->cfi, fde);

		if (end == fde->start)
			continue; /* the linker folded it into its twin */

		const char *reason = convert_fde(converter, fde, end);
		uint64_t address = MIN(MAX(converter->source.row.start, fde->start), end - 1);

		if (reason)
			vector_push(&added->omissions,
				    (struct sframe_omission){fde->start, end, address, reason});
		else
			added->table.function_count++;
	}
	added->table.row_count = converter->encoder.row_count;
}

static bool unsupported_machine(const struct image *image, struct error *error)
{
	return error_set(error, "SFrame covers 64-bit " SFRAME_MACHINES ", and this is %u-bit %s",
			 image->pointer_size * 8, image_machine_name(image));
}

bool sframe_append(struct appender *copy, const struct cfi_table *cfi, unsigned version,
		   struct sframe_addition *added, struct error *error)
{
	const struct sframe_abi *abi = sframe_abi_of(copy->image);

	*added = (struct sframe_addition){
		.table.version = version,
		.table.address = append_next_address(copy, SHF_ALLOC, SECTION_ALIGNMENT),
	};
	if (!abi)
		return unsupported_machine(copy->image, error);

	struct converter converter = {.cfi = cfi};
	CLEANUP(buffer_deinit) struct buffer table = {0};

	sframe_encoder_init(&converter.encoder, abi, version);
	convert(&converter, added);

	bool encoded = sframe_encoder_finish(&converter.encoder, added->table.address, &table, error);

	sframe_encoder_deinit(&converter.encoder);
	cfi_rows_deinit(&converter.source);
	vector_deinit(&converter.pieces);
	vector_deinit(&converter.rows);
	if (!encoded)
		return false;

	struct new_section section = {
		.name = ".sframe",
		.type = SFRAME_SECTION_TYPE,
		.flags = SHF_ALLOC,
		.alignment = SECTION_ALIGNMENT,
		.bytes = buffer_span(&table),
	};

	added->table.size = section.bytes.size;
	append_describe(copy, SFRAME_SEGMENT_TYPE, append_section(copy, &section));
	return true;
}

void sframe_addition_deinit(struct sframe_addition *added)
{
	vector_deinit(&added->omissions);
}

unsigned sframe_version_to_keep(const struct image *image)
{
	CLEANUP(sframe_file_close) struct sframe_file file = {0};
	struct error ignored;

	if (!sframe_is_present(image))
		return 0;
	if (sframe_file_open(&file, image, NULL, &ignored) && file.table->part_count)
		return MAX(file.table->parts[0].version, 2);
	return SFRAME_LATEST_VERSION;
}

bool sframe_add(struct appender *copy, const struct image *image, unsigned version,
		struct sframe_addition *added, struct error *error)
{
	CLEANUP(cfi_table_deinit) struct cfi_table cfi = {0};

	*added = (struct sframe_addition){0};
	*copy = (struct appender){0};
	if (!sframe_abi_of(image))
		return unsupported_machine(image, error);
	if (!append_begin(copy, image, error))
		return false;
	unwind_tables_load(&cfi, image);
	if (cfi.damage.count)
		return error_set(error, "damaged %s, at offset 0x%" PRIx64 ": %s",
				 cfi.damage.items[0].section, cfi.damage.items[0].offset,
				 cfi.damage.items[0].cause);
	if (!cfi.fdes.count)
		return error_set(error, "no function has an entry in .eh_frame or .debug_frame");
	return sframe_append(copy, &cfi, version, added, error) && append_finish(copy, error);
}
