#include "gpu/flaw.h"

#include "gpu/kernel.h"

struct search {
	struct gpu_flaws *flaws;
	const struct gpu_file *file;
};

/* The HIP runtime reads an object by its sections, and refuses one that lacks .strtab. */
static bool check_sections(const struct image *image, struct error *cause)
{
	if (image->debug_only)
		return error_set(cause, "only its debug data is left");
	if (image->header.e_ident[EI_OSABI] != GPU_OSABI_HSA)
		return true;
	if (image->sections.count == 0)
		return error_set(cause, "it has no section headers, which the runtime needs");
	return image_find_section(image, ".strtab") ||
	       error_set(cause, "it has no .strtab section, which the runtime needs");
}

static bool check_target(const struct image *image, const struct gpu_target *label, struct error *cause)
{
	struct gpu_target own;

	gpu_target_of_image(&own, image);
	return !own.processor || !label->processor || gpu_target_fits(&own, label) ||
	       error_set(cause, "its header says that it is code for %s", own.name);
}

/* Whether it has one, and which. */
static bool find_kernel_flaw(const struct search *search, const struct gpu_code *code,
			     enum gpu_flaw_kind *kind, struct error *cause)
{
	CLEANUP(gpu_kernels_deinit) struct gpu_kernel_table table = {0};
	/* A program that embeds code may hand it to the HSA loader, which needs no metadata. */
	bool needs_metadata = search->file->bundles.items[code->bundle].container != GPU_EMBEDDED;
	bool has_metadata = false;

	*kind = GPU_FLAW_DAMAGED;
	if (!gpu_kernels_read_object(&table, code, cause))
		return true;
	vector_for_each (kernel, &table.kernels) {
		has_metadata |= kernel->has_metadata;
		if (code->entry->target.processor && !kernel->allocated_vgprs)
			return !error_set(cause, "the kernel %s has no descriptor",
					  table.names.items[kernel->name]);
	}
	*kind = GPU_FLAW_STRIPPED;
	error_set(cause, "its kernels have no metadata note, which the runtime needs");
	return needs_metadata && table.kernels.count && !has_metadata;
}

static bool find_flaw(const struct search *search, const struct gpu_code *code, enum gpu_flaw_kind *kind,
		      struct error *cause)
{
	CLEANUP(image_close) struct image image = {0};

	*kind = code->bytes.size ? GPU_FLAW_DAMAGED : GPU_FLAW_EMPTY;
	if (code->kind != GPU_CODE_AMDGPU) {
		bool is_for_amd = string_starts_with(code->entry->target.name, "gfx") ||
				  gpu_target_is_portable(&code->entry->target);

		error_set(cause, "it is no AMDGPU code object, LLVM bitcode or SPIR-V");
		return is_for_amd && code->kind != GPU_CODE_BITCODE && code->kind != GPU_CODE_SPIRV;
	}
	if (!image_open(&image, code->bytes, cause) || !check_target(&image, &code->entry->target, cause))
		return true;
	*kind = GPU_FLAW_STRIPPED;
	return !check_sections(&image, cause) || find_kernel_flaw(search, code, kind, cause);
}

static bool examine(void *context, const struct gpu_code *code, struct error *error)
{
	const struct search *search = context;
	struct gpu_flaw flaw = {.target = code->entry->target, .bundle = code->bundle};

	if (find_flaw(search, code, &flaw.kind, error)) {
		flaw.cause = flaw.kind == GPU_FLAW_EMPTY ? NULL : error->message;
		gpu_flaws_add(search->flaws, flaw);
	}
	return true;
}

bool gpu_flaws_find(struct gpu_flaws *flaws, const struct gpu_file *file, const struct gpu_targets *devices,
		    struct error *error)
{
	return gpu_visit_code(file, devices, examine, &(struct search){flaws, file}, error);
}

void gpu_flaws_add(struct gpu_flaws *flaws, struct gpu_flaw flaw)
{
	flaw.cause = flaw.cause ? arena_string(&flaws->texts, flaw.cause) : NULL;
	vector_push(&flaws->list, flaw);
}

void gpu_flaws_deinit(struct gpu_flaws *flaws)
{
	vector_deinit(&flaws->list);
	arena_deinit(&flaws->texts);
}

bool gpu_flaws_concern(const struct gpu_flaws *flaws, const struct gpu_target *device)
{
	vector_for_each (flaw, &flaws->list)
		if (gpu_flaw_concerns(flaw, device))
			return true;
	return false;
}
