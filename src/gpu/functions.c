#include "gpu/functions.h"

#include "base/map.h"
#include "base/sorted.h"
#include "base/text.h"
#include "gpu/descriptor.h"

enum {
	WIDE_WAVE = 64,
};

static const struct gpu_design *design_of(const struct gpu_functions *functions)
{
	return functions->target->processor ? functions->target->processor->design : NULL;
}

static uint64_t name_key(struct span name)
{
	return hash_bytes(HASH_SEED, name.data, name.size);
}

/*
 * Maps the name of each kernel to its wave size. Returns the size for other functions, which is that
 * of the kernels that call them.
 */
static unsigned find_wave_sizes(const struct gpu_functions *functions, struct map *wave_sizes)
{
	const struct gpu_design *design = design_of(functions);
	struct gpu_descriptor descriptor = {.wave_size = design ? design->wave_size : 0};

	vector_for_each (symbol, &functions->symbols.by_address) {
		struct span name = gpu_descriptor_kernel_name(symbol->name, symbol->type);

		if (name.size == 0)
			continue;
		gpu_descriptor_read(&descriptor, &functions->image, symbol->address, symbol->type, design);
		*map_insert(wave_sizes, name_key(name)) = descriptor.wave_size;
	}
	return descriptor.wave_size;
}

/* Splits a range of code at its function symbols. */
static void add_range(struct gpu_functions *functions, const struct map *wave_sizes,
		      struct gpu_function current)
{
	const struct symbol *symbols = functions->symbols.by_address.items;
	size_t count = functions->symbols.by_address.count;
	uint64_t end = current.address + current.code.size;
	unsigned usual_wave_size = current.wave_size;
	uint64_t previous = UINT64_MAX;

	for (size_t i = sorted_count_below(symbols, count, sizeof *symbols, current.address);
	     i < count && symbols[i].address < end; i++) {
		const struct symbol *symbol = &symbols[i];
		bool has_header = symbol->type == STT_AMDGPU_HSA_KERNEL;

		if ((symbol->type != STT_FUNC && !has_header) || symbol->address == previous ||
		    symbol->address < current.address)
			continue;

		const uint64_t *wave_size = map_find(wave_sizes, name_key(text_span(symbol->name)));
		uint64_t start = MIN(symbol->address + (has_header ? GPU_HEADER_SIZE_V2 : 0), end);
		struct span rest = span_slice(current.code, start - current.address, end - start);

		current.code.size = symbol->address - current.address;
		if (current.code.size)
			vector_push(&functions->by_address, current);
		current = (struct gpu_function){
			.address = start,
			.name = symbol->name,
			.code = rest,
			.wave_size = wave_size ? *wave_size : usual_wave_size,
			.is_kernel = wave_size != NULL,
			.has_symbol = true,
			.size = symbol->size - MIN(symbol->size, start - symbol->address),
		};
		previous = symbol->address;
	}
	if (current.code.size)
		vector_push(&functions->by_address, current);
}

/* A small file could otherwise claim any amount of code. */
static bool code_overlaps(const struct image *image)
{
	uint64_t in_sections = 0;
	uint64_t in_regions = 0;

	vector_for_each (section, &image->sections)
		in_sections += section->header.sh_flags & SHF_EXECINSTR ? section->bytes.size : 0;
	vector_for_each (region, &image->regions)
		in_regions += region->executable ? region->bytes.size : 0;
	return MAX(in_sections, in_regions) > image->bytes.size;
}

bool gpu_functions_load(struct gpu_functions *functions, const struct gpu_code *code, struct error *error)
{
	const struct image *image = &functions->image;
	struct map wave_sizes = {0};

	*functions = (struct gpu_functions){.target = &code->entry->target};
	if (!image_open(&functions->image, code->bytes, error))
		return false;
	if (code_overlaps(image))
		return error_set(error, "damaged: its sections or segments of code overlap");
	symbols_load(&functions->symbols, image);

	unsigned wave_size = find_wave_sizes(functions, &wave_sizes);

	vector_for_each (section, &image->sections)
		if (section->header.sh_flags & SHF_EXECINSTR)
			add_range(functions, &wave_sizes,
				  (struct gpu_function){section->header.sh_addr, section->name,
							section->bytes, .wave_size = wave_size});
	vector_for_each (region, &image->regions)
		if (region->executable && image->sections.count == 0)
			add_range(functions, &wave_sizes,
				  (struct gpu_function){region->address, "code segment", region->bytes,
							.wave_size = wave_size});
	sorted_sort(SORTED(&functions->by_address));
	vector_for_each (function, &functions->by_address)
		if (function->size == 0 || function->size > function->code.size)
			function->size = gpu_function_unpadded_size(function);
	map_deinit(&wave_sizes);
	return true;
}

void gpu_functions_deinit(struct gpu_functions *functions)
{
	vector_deinit(&functions->by_address);
	symbols_deinit(&functions->symbols);
	image_close(&functions->image);
}

const struct gpu_function *gpu_function_at(const struct gpu_functions *functions, uint64_t address)
{
	const struct gpu_function *function = sorted_floor(SORTED(&functions->by_address), address);

	return function && address - function->address < function->code.size ? function : NULL;
}

static bool is_padding(const uint8_t *bytes)
{
	const uint32_t s_nop = 0xbf800000;
	const uint32_t s_code_end = 0xbf9f0000;
	uint32_t word = load_unsigned(bytes, GPU_WORD_SIZE, false);

	return word == 0 || word == s_nop || word == s_code_end;
}

uint64_t gpu_function_unpadded_size(const struct gpu_function *function)
{
	uint64_t size = function->code.size;

	while (size >= GPU_WORD_SIZE && is_padding(function->code.data + size - GPU_WORD_SIZE))
		size -= GPU_WORD_SIZE;
	return size;
}

bool gpu_function_disassemble(const struct gpu_functions *functions, const struct gpu_function *function,
			      struct disassembler *disassembler, disasm_visitor *visit, void *context,
			      struct error *error)
{
	const struct gpu_design *design = design_of(functions);
	bool is_widened = design && design->wave_size != WIDE_WAVE && function->wave_size == WIDE_WAVE;
	struct disasm_target target = {
		.triple = "amdgcn-amd-amdhsa",
		.cpu = functions->target->processor_name,
		.features = is_widened ? "+wavefrontsize64" : "",
		.unit = GPU_WORD_SIZE,
	};

	return disasm_run(disassembler, &target, function->code, function->address, visit, context, error);
}

const char *gpu_label_at(const struct gpu_functions *functions, uint64_t address)
{
	const struct symbols *symbols = &functions->symbols;
	const char *label = NULL;

	for (size_t i = sorted_count_below(SORTED(&symbols->by_address), address);
	     i < symbols->by_address.count; i++) {
		const struct symbol *symbol = &symbols->by_address.items[i];

		if (symbol->address != address)
			break;
		if (symbol->type == STT_NOTYPE && symbol->name[0] &&
		    (!label || strcmp(symbol->name, label) < 0))
			label = symbol->name;
	}
	return label;
}

bool gpu_branch_target(const struct disasm_line *line, uint64_t *target)
{
	const char *last_word = line->text ? strrchr(line->text, ' ') : NULL;

	if (!last_word || line->bytes.size != GPU_WORD_SIZE || !strchr("-0123456789", last_word[1]))
		return false;
	if (!string_starts_with(line->text, "s_branch") && !string_starts_with(line->text, "s_cbranch_") &&
	    !string_starts_with(line->text, "s_call_"))
		return false;
	*target = line->address + GPU_WORD_SIZE +
		  sign_extend(load_unsigned(line->bytes.data, 2, false), 16) * GPU_WORD_SIZE;
	return true;
}
