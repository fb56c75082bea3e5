#include "gpu/kernel.h"

#include "base/text.h"
#include "elf/symbols.h"
#include "gpu/descriptor.h"
#include "gpu/metadata.h"
#include "gpu/occupancy.h"

struct described_kernel {
	uint32_t name;
	struct gpu_descriptor descriptor;
	bool has_metadata;
};

/* One code object while it is read. */
struct object {
	struct gpu_kernel_table *table;
	uint32_t bundle;
	uint32_t target;
	const struct gpu_design *design;
	VECTOR(struct described_kernel) described;
	struct map by_name; /* from a name's index to one in `described` */
	size_t first_row;
	struct map rows; /* from the index of a descriptor's name to the kernel's in the table */
};

/* The index of a name, which is added if it is new. */
static uint32_t intern_name(struct gpu_kernel_table *table, struct span name)
{
	name.size = strnlen((const char *)name.data, name.size);

	/* Names with the same hash take the keys that follow it. */
	for (uint64_t key = hash_bytes(HASH_SEED, name.data, name.size);; key++) {
		uint64_t *number = map_insert(&table->name_indices, key);

		if (*number == 0) {
			vector_push(&table->names,
				    arena_format(&table->arena, "%.*s", (int)name.size, name.data));
			*number = table->names.count;
		}

		const char *known = table->names.items[*number - 1];

		if (strncmp(known, (const char *)name.data, name.size) == 0 && known[name.size] == '\0')
			return *number - 1;
	}
}

static bool read_descriptors(struct object *object, const struct image *image, struct error *error)
{
	/* A linked object exports its descriptors, and its full table can have half a million labels. */
	struct symbol_entries entries =
		image_is_relocatable(image)
			? object_symbol_entries(image, image_find_section_of_type(image, SHT_SYMTAB))
			: symbols_dynamic_entries(image);
	struct symbol_entry symbol;
	size_t name_bytes = 0;

	for (size_t i = 1; object_symbol(image, &entries, i, &symbol); i++) {
		unsigned type = GELF_ST_TYPE(symbol.raw.st_info);
		struct span name = gpu_descriptor_kernel_name(symbol.name, type);
		struct described_kernel kernel = {0};

		name_bytes += name.size;
		if (name_bytes > image->bytes.size)
			return error_set(error,
					 "the kernels' names overlap, and are longer than the whole object");
		if (name.size == 0 || symbol.raw.st_shndx == SHN_UNDEF ||
		    !gpu_descriptor_read(&kernel.descriptor, image, symbol.address, type, object->design))
			continue;
		kernel.name = intern_name(object->table, name);
		*map_insert(&object->by_name, kernel.name) = object->described.count;
		vector_push(&object->described, kernel);
	}
	return true;
}

static void add_kernel(struct object *object, uint32_t key, struct gpu_kernel kernel,
		       const struct gpu_descriptor *descriptor)
{
	kernel.bundle = object->bundle;
	kernel.target = object->target;
	kernel.spans_two_units = object->design && object->design->pairs_units;
	if (descriptor) {
		kernel.wave_size = descriptor->wave_size;
		kernel.lds = MAX(kernel.lds, descriptor->lds);
		kernel.scratch = MAX(kernel.scratch, descriptor->scratch);
		kernel.allocated_vgprs = descriptor->vgprs;
		kernel.allocated_sgprs = descriptor->sgprs;
		kernel.spans_two_units = descriptor->spans_two_units;
	}
	if (object->design)
		occupancy_compute(&kernel, object->design, object->table->workgroup_size);
	*map_insert(&object->rows, key) = object->table->kernels.count;
	vector_push(&object->table->kernels, kernel);
}

/* The index of the name under which a kernel's descriptor was found. */
static uint32_t descriptor_key(struct object *object, const struct kernel_metadata *metadata, uint32_t name)
{
	struct span symbol = metadata->descriptor_name;
	size_t suffix = strlen(GPU_DESCRIPTOR_SUFFIX);

	if (symbol.size <= suffix)
		return name;
	symbol.size -= suffix;
	if (symbol.size == metadata->name.size && memcmp(symbol.data, metadata->name.data, symbol.size) == 0)
		return name;
	return intern_name(object->table, symbol);
}

static void add_from_metadata(void *context, const struct kernel_metadata *metadata)
{
	struct object *object = context;
	struct gpu_kernel kernel = metadata->kernel;

	kernel.name = intern_name(object->table, metadata->name);
	kernel.has_metadata = true;

	uint32_t key = descriptor_key(object, metadata, kernel.name);
	const uint64_t *index = map_find(&object->by_name, key);
	struct described_kernel *described = index ? &object->described.items[*index] : NULL;

	if (described)
		described->has_metadata = true;
	add_kernel(object, key, kernel, described ? &described->descriptor : NULL);
}

/* Assembly may come with no metadata. */
static void add_from_descriptors(struct object *object)
{
	vector_for_each (described, &object->described) {
		const struct gpu_descriptor *descriptor = &described->descriptor;
		struct gpu_kernel kernel = {
			.name = described->name, .vgprs = descriptor->vgprs, .sgprs = descriptor->sgprs};

		if (!described->has_metadata)
			add_kernel(object, kernel.name, kernel, descriptor);
	}
}

/* The code of one object while it is measured. */
struct measure {
	struct object *object;
	struct gpu_functions functions;
	struct gpu_fingerprints prints; /* empty unless the table's depth asks for them */
	struct map taken;               /* the addresses of the functions that are kernels */
};

static void measure_deinit(struct measure *measure)
{
	gpu_fingerprints_deinit(&measure->prints);
	gpu_functions_deinit(&measure->functions);
	map_deinit(&measure->taken);
}

static bool measure_row(struct measure *measure, struct gpu_kernel *row, const struct gpu_function *function,
			struct error *error)
{
	row->code_size = function->has_symbol ? function->size : 0;
	return measure->object->table->depth < GPU_READ_FINGERPRINTS ||
	       gpu_fingerprint_of(&measure->prints, function, !row->is_function, &row->fingerprint, error);
}

/* The hardware goes by a descriptor's address, whatever the symbols there are called. */
static bool measure_by_descriptors(struct measure *measure, struct error *error)
{
	const struct object *object = measure->object;

	if (image_is_relocatable(&measure->functions.image))
		return true;
	vector_for_each (described, &object->described) {
		const struct gpu_function *function =
			gpu_function_at(&measure->functions, described->descriptor.entry);
		const uint64_t *row = map_find(&object->rows, described->name);

		if (!function || !row)
			continue;
		map_insert(&measure->taken, function->address);
		if (!measure_row(measure, &object->table->kernels.items[*row], function, error))
			return false;
	}
	return true;
}

/* A function that is no kernel gets a new row. */
static bool measure_by_symbols(struct measure *measure, struct error *error)
{
	const struct object *object = measure->object;
	struct gpu_kernel_table *table = object->table;
	size_t name_bytes = 0;

	vector_for_each (function, &measure->functions.by_address) {
		if (!function->has_symbol || map_find(&measure->taken, function->address))
			continue;
		name_bytes += strlen(function->name);
		if (name_bytes > measure->functions.image.bytes.size)
			return error_set(
				error, "the functions' names overlap, and are longer than the whole object");

		uint32_t name = intern_name(table, text_span(function->name));
		const uint64_t *row = map_find(&object->rows, name);

		if (!row)
			vector_push(&table->kernels, (struct gpu_kernel){name, object->target, object->bundle,
									 .is_function = true});
		if (!measure_row(measure, row ? &table->kernels.items[*row] : vector_last(&table->kernels),
				 function, error))
			return false;
	}
	return true;
}

/* A kernel whose code was not found is unchanged only if the whole object is. */
static void fingerprint_the_rest(const struct object *object, struct span bytes)
{
	uint64_t whole = 0;

	for (size_t i = object->first_row; i < object->table->kernels.count; i++) {
		struct gpu_fingerprint *print = &object->table->kernels.items[i].fingerprint;

		if (print->own)
			continue;
		whole = whole ? whole : hash_bytes(HASH_SEED, bytes.data, bytes.size);
		print->own = whole;
	}
}

static bool read_code(struct object *object, const struct gpu_code *code, struct error *error)
{
	CLEANUP(measure_deinit) struct measure measure = {.object = object};
	bool takes_prints = object->table->depth == GPU_READ_FINGERPRINTS;

	if (!gpu_functions_load(&measure.functions, code, error))
		return false;
	if (takes_prints)
		gpu_fingerprints_load(&measure.prints, &measure.functions);
	if (!measure_by_descriptors(&measure, error) || !measure_by_symbols(&measure, error))
		return false;
	if (takes_prints)
		fingerprint_the_rest(object, code->bytes);
	return true;
}

bool gpu_kernels_read_object(struct gpu_kernel_table *table, const struct gpu_code *code, struct error *error)
{
	const struct gpu_processor *processor = code->entry->target.processor;
	CLEANUP(image_close) struct image image = {0};

	if (code->kind != GPU_CODE_AMDGPU) {
		table->unreadable += code->bytes.size != 0;
		return true;
	}

	struct object object = {
		.table = table,
		.first_row = table->kernels.count,
		.bundle = code->bundle,
		.target = gpu_targets_add(&table->targets, &code->entry->target),
		.design = processor ? processor->design : NULL,
	};
	bool done = image_open(&image, code->bytes, error) && read_descriptors(&object, &image, error) &&
		    metadata_read(&image, add_from_metadata, &object, error);

	if (done)
		add_from_descriptors(&object);
	done = done && (table->depth == GPU_READ_RESOURCES || read_code(&object, code, error));
	vector_deinit(&object.described);
	map_deinit(&object.rows);
	map_deinit(&object.by_name);
	return done;
}

static bool read_object(void *table, const struct gpu_code *code, struct error *error)
{
	return gpu_kernels_read_object(table, code, error);
}

bool gpu_kernels_read(struct gpu_kernel_table *table, const struct gpu_file *file,
		      const struct gpu_targets *devices, struct error *error)
{
	return gpu_visit_code(file, devices, read_object, table, error);
}

void gpu_kernels_deinit(struct gpu_kernel_table *table)
{
	vector_deinit(&table->kernels);
	vector_deinit(&table->names);
	vector_deinit(&table->targets.list);
	map_deinit(&table->name_indices);
	arena_deinit(&table->arena);
}

struct gpu_code_totals gpu_kernels_totals(const struct gpu_kernel_table *table)
{
	struct gpu_code_totals totals = {0};

	vector_for_each (kernel, &table->kernels) {
		*(kernel->is_function ? &totals.function_bytes : &totals.kernel_bytes) += kernel->code_size;
		totals.functions += kernel->is_function;
	}
	return totals;
}
