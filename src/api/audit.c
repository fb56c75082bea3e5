/* The entry points of <elfvet/audit.h>. */
#include "api/check_list.h"
#include "api/results.h"
#include "base/mapping.h"
#include "base/memory.h"
#include "base/parallel.h"

/* The options of the first release, which every caller has. */
#define FIRST_OPTIONS_SIZE (offsetof(struct elfvet_audit_options, flags) + sizeof(uint32_t))

struct request {
	const char *path; /* NULL when `bytes` are given */
	struct span bytes;
	const struct elfvet_audit_options *options;

	struct mapping mapping;
	struct image image;
	struct audit_result result;
	struct causes causes;
	struct elfvet_audit *audit;
	enum elfvet_audit_status status;
};

/* A caller may have an older struct, or a newer one as long as it leaves the new members zero. */
static bool copy_options(struct elfvet_audit_options *copy, const struct elfvet_audit_options *given,
			 struct error *error)
{
	if (given->size < FIRST_OPTIONS_SIZE)
		return error_set(error, "the options' size is not set");
	for (size_t i = sizeof *copy; i < given->size; i++)
		if (((const uint8_t *)given)[i] != 0)
			return error_set(error, "an option is newer than this library");
	memcpy(copy, given, MIN(given->size, sizeof *copy));
	if (copy->flags & ~(uint32_t)ELFVET_AUDIT_AUTH_TRAPS_ON_FAILURE)
		return error_set(error, "a flag is newer than this library");
	return copy->guard_size <= UINT32_MAX || error_set(error, "the guard size must be below 4 GiB");
}

static bool read_options(struct audit_options *options, const struct elfvet_audit_options *given,
			 struct error *error)
{
	struct elfvet_audit_options copy = {0};

	if (given && !copy_options(&copy, given, error))
		return false;
	*options = (struct audit_options){
		.auth_traps_on_failure = copy.flags & ELFVET_AUDIT_AUTH_TRAPS_ON_FAILURE,
		.guard_size = copy.guard_size,
		.threads = MAX(1, MIN(copy.threads, PARALLEL_MAX_THREADS)),
	};
	return (!copy.checks || check_list_parse(copy.checks, &options->selected, error)) &&
	       (!copy.require || check_list_parse_required(copy.require, &options->required, error));
}

static void find_causes(void *context, const struct audit *audit)
{
	struct request *request = context;

	request->causes = causes_find(audit, &request->result, NULL, &request->audit->arena);
}

static enum elfvet_audit_status serve(struct request *request)
{
	struct audit_observer observer = {.context = request, .on_end = find_causes};
	struct error *error = &request->audit->error;
	struct audit_options options;

	if (!read_options(&options, request->options, error))
		return ELFVET_AUDIT_BAD_OPTIONS;
	if (request->path && !mapping_open(&request->mapping, request->path, error))
		return ELFVET_AUDIT_UNREADABLE;
	if (!image_open(&request->image, request->path ? request->mapping.bytes : request->bytes, error))
		return ELFVET_AUDIT_UNREADABLE;
	if (!audit_accepts_file(&request->image, &options, error))
		return ELFVET_AUDIT_NOTHING_TO_CHECK;
	options.observer = &observer;
	audit_image(&request->image, &options, &request->result);
	results_keep(request->audit, &request->image, &request->result, &request->causes);
	return ELFVET_AUDIT_OK;
}

static void serve_guarded(void *context)
{
	struct request *request = context;

	request->audit = memory_zeroed(1, sizeof *request->audit);
	request->status = serve(request);
	audit_result_deinit(&request->result);
	image_close(&request->image);
	mapping_close(&request->mapping);
}

static enum elfvet_audit_status run(struct request *request, struct elfvet_audit **audit)
{
	bool finished = memory_guard(serve_guarded, request);

	*audit = finished ? request->audit : NULL;
	return finished ? request->status : ELFVET_AUDIT_NO_MEMORY;
}

enum elfvet_audit_status elfvet_audit_path(const char *path, const struct elfvet_audit_options *options,
					   struct elfvet_audit **audit)
{
	return run(&(struct request){.path = path, .options = options}, audit);
}

enum elfvet_audit_status elfvet_audit_memory(const void *data, size_t size,
					     const struct elfvet_audit_options *options,
					     struct elfvet_audit **audit)
{
	return run(&(struct request){.bytes = {data, size}, .options = options}, audit);
}
