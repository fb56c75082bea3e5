#include "rewrite/debug/describe.h"

#include "rewrite/debug/separate.h"
#include "rewrite/debug/symbols.h"
#include "rewrite/debug/units.h"

struct describer {
	const struct describe_request *request;
	struct description *description;
	struct image image; /* of the rewritten program */
	struct dw_translation translation;
	struct symbols names;
	struct section_table program;
	struct section_table debug;
};

static void describer_deinit(struct describer *describer)
{
	section_table_deinit(&describer->debug);
	section_table_deinit(&describer->program);
	symbols_deinit(&describer->names);
	dw_translation_deinit(&describer->translation);
	image_close(&describer->image);
}

bool describe_has_dwarf(const struct image *image)
{
	return dw_data_present(image);
}

static void describe_in_program(struct describer *describer)
{
	struct description *description = describer->description;

	symbols_load(&describer->names, describer->request->old->image);
	description->units = dw_add_units(&describer->image, &describer->translation, &describer->program,
					  &description->warning);
	dw_name_copies(&describer->program, &describer->translation, &describer->names, false);
}

static bool describe_in_debug_file(struct describer *describer, struct error *error)
{
	const struct describe_request *request = describer->request;
	const struct image *holder = &request->separate->image;
	struct description *description = describer->description;

	if (!section_table_init(&describer->debug, holder, error))
		return error_prefix(error, "%s", request->separate->path);
	symbols_load(&describer->names,
		     image_find_section_of_type(holder, SHT_SYMTAB) ? holder : request->old->image);
	description->units =
		dw_add_units(holder, &describer->translation, &describer->debug, &description->warning);

	/* The old link may hold only beside the old file, or once its package is installed. */
	AUTO_FREE char *shared_path = debug_file_shared_path(request->separate);

	if (shared_path)
		dw_set_shared_link(&describer->debug, shared_path);
	if (!request->link_name) {
		dw_embed_sections(&describer->program, &describer->debug);
		dw_name_copies(&describer->program, &describer->translation, &describer->names, false);
		return true;
	}
	dw_mirror_sections(&describer->debug, &describer->image);
	dw_name_copies(&describer->debug, &describer->translation, &describer->names, true);
	if (!section_table_write(&describer->debug, &description->debug_file, error))
		return false;
	dw_set_debug_link(&describer->program, request->link_name, buffer_span(&description->debug_file));
	return true;
}

static bool describe(const struct describe_request *request, struct span program,
		     struct description *description, struct buffer *result, struct error *error)
{
	CLEANUP(describer_deinit)
	struct describer describer = {.request = request, .description = description};

	if (!image_open(&describer.image, program, error) ||
	    !section_table_init(&describer.program, &describer.image, error))
		return false;
	describer.translation = (struct dw_translation){
		.copies = request->copies,
		.machine = request->old->machine,
		.old = request->old->image,
		.new = &describer.image,
	};
	dw_translation_init(&describer.translation);
	if (!request->separate)
		describe_in_program(&describer);
	else if (!describe_in_debug_file(&describer, error))
		return false;
	return section_table_write(&describer.program, result, error);
}

void describe_copies(const struct describe_request *request, struct buffer *program,
		     struct description *description)
{
	struct buffer result = {0};
	struct error error;

	if (!request->copies->functions.count || !request->old->image->sections.count)
		return;
	if (describe(request, buffer_span(program), description, &result, &error)) {
		buffer_deinit(program);
		*program = result;
		return;
	}
	buffer_deinit(&result);
	description_deinit(description);
	error_set(&description->warning, "the copies have no source lines: %s", error.message);
}

void description_deinit(struct description *description)
{
	buffer_deinit(&description->debug_file);
	*description = (struct description){0};
}
