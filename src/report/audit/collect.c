#include "report/audit/collect.h"

#include "base/memory.h"
#include "base/text.h"
#include "elf/note.h"
#include "report/audit/listing.h"
#include "report/audit/unaudited.h"

struct collector {
	struct file_record *file;
	const struct walk_item *item;
	const struct collect_options *options;
	struct debug_search *search;
	struct image image;
	struct audit_result result;
	struct causes causes;
	const struct traits **traits; /* by finding, or NULL */
	struct debug_data *debug;
};

static struct location keep_location(struct collector *collector, uint64_t address)
{
	struct location location = image_locate(&collector->image, address);

	location.section = record_string(collector->file, location.section);
	return location;
}

static struct place keep_place(struct collector *collector, uint64_t address)
{
	struct place place = {.location = keep_location(collector, address)};
	struct source_line line;

	if (debug_find_line(collector->debug, address, &line)) {
		place.source_file = record_string(collector->file, line.file);
		place.source_line = line.line;
	}
	return place;
}

static struct witness_step *keep_witness(struct collector *collector, const struct finding *finding)
{
	struct witness_step *steps =
		arena_new(&collector->file->arena, struct witness_step, finding->witness_count);

	for (size_t i = 0; i < finding->witness_count; i++) {
		steps[i].place = keep_place(collector, finding->witnesses[i].address);
		steps[i].message = record_string(collector->file, finding->witnesses[i].message);
	}
	return steps;
}

static const char *keep_function(struct collector *collector, const struct finding *finding)
{
	const char *name = finding->function;

	return record_string(collector->file,
			     name ? name : debug_function_name(collector->debug, finding->function_address));
}

static void keep_finding(struct collector *collector, const struct finding *finding)
{
	struct finding_record kept = {
		.rule = finding->rule->id,
		.severity = finding->severity,
		.message = record_string(collector->file, finding->message),
		.whole_file = finding->whole_file,
		.cause = collector->causes.of_finding[finding - collector->result.findings.items],
	};

	if (!finding->whole_file) {
		kept.place = keep_place(collector, finding->address);
		kept.function = keep_function(collector, finding);
		kept.function_location = keep_location(collector, finding->function_address);
		kept.function_shape = finding->function_shape;
		if (collector->traits)
			kept.function_traits = collector->traits[finding - collector->result.findings.items];
		kept.witness = keep_witness(collector, finding);
		kept.witness_count = finding->witness_count;
		if (collector->options->show_code)
			kept.code = listing_pick(&collector->file->arena, &collector->image,
						 collector->result.machine, finding);
	}
	vector_push(&collector->file->findings, kept);
}

static void keep_result(struct collector *collector)
{
	const struct audit_result *result = &collector->result;
	struct file_record *file = collector->file;
	struct span build_id = note_build_id(&collector->image);
	AUTO_FREE char *build_id_text = build_id.size ? text_hex(build_id) : NULL;

	file->machine = image_machine_name(&collector->image);
	file->build_id = record_string(file, build_id_text);
	file->has_no_code = !result->machine && !unaudited_has_code(&collector->image);
	file->coverage = result->coverage;
	file->canaries = result->canaries;
	for (size_t i = 0; i < check_count; i++)
		if (result->statuses[i] != CHECK_NOT_RUN)
			vector_push(&file->checks,
				    (struct check_record){checks[i]->name, result->statuses[i]});
	vector_for_each (finding, &result->findings)
		keep_finding(collector, finding);
	for (size_t i = 0; i < collector->causes.count; i++)
		vector_push(&file->causes, collector->causes.items[i]);
	vector_for_each (range, &result->unchecked) {
		struct location location = keep_location(collector, range->address);

		vector_push(&file->unchecked,
			    (struct unchecked_record){location, range->size, range->reason});
	}
}

static bool asks_only_about_headers(const struct audit_options *options)
{
	return options->selected &&
	       !((options->selected | options->required) & checks_with_scope(SCOPE_FUNCTION));
}

static void examine_findings(void *context, const struct audit *audit)
{
	struct collector *collector = context;
	struct debug_reader debug = {collector->debug, debug_function_name, debug_find_unit};

	collector->causes = causes_find(audit, &collector->result, &debug, &collector->file->arena);
	if (collector->options->with_traits)
		collector->traits = traits_find(audit, &collector->result, &collector->file->arena);
}

static void run_audit(struct collector *collector)
{
	struct audit_observer observer = {.context = collector, .on_end = examine_findings};
	struct audit_options options = collector->options->audit;

	options.observer = &observer;
	audit_image(&collector->image, &options, &collector->result);
}

static void collect(struct collector *collector)
{
	const struct walk_item *item = collector->item;
	bool is_mapped = item->mapping.bytes.data != NULL;
	struct error error;

	if (!image_open(&collector->image, item->bytes, &error)) {
		record_set_unchecked(collector->file, FILE_ERROR, error.message);
		return;
	}
	if (!audit_accepts_file(&collector->image, &collector->options->audit, &error)) {
		record_set_unchecked(collector->file, FILE_SKIPPED, error.message);
		unaudited_judge_image(collector->file, &collector->image, is_mapped,
				      collector->options->effort);
		return;
	}
	collector->debug = debug_create(&collector->image, item->member ? NULL : item->path,
					collector->options->debug_folders, collector->search);
	run_audit(collector);
	keep_result(collector);
	collector->file->warning = record_string(collector->file, debug_warning(collector->debug));
	/* The search reads the whole file, and a strict gate refuses unread code whatever is packed in it. */
	if (!asks_only_about_headers(&collector->options->audit) || collector->file->has_no_code)
		unaudited_judge_image(collector->file, &collector->image, is_mapped,
				      collector->options->effort);
}

static void collect_guarded(void *context)
{
	struct collector *collector = context;

	collect(collector);
	debug_destroy(collector->debug);
	audit_result_deinit(&collector->result);
	image_close(&collector->image);
}

static void collect_elf(struct file_record *file, const struct walk_item *item,
			const struct collect_options *options, struct debug_search *search)
{
	struct collector collector = {.file = file, .item = item, .options = options, .search = search};
	struct file_record without_results = *file;

	if (!memory_guard(collect_guarded, &collector)) {
		*file = without_results;
		record_set_unchecked(file, FILE_ERROR, "out of memory");
	}
}

void collect_file(struct file_record *file, const struct walk_item *item,
		  const struct collect_options *options, struct debug_search *search)
{
	if (item->kind == WALK_FILE)
		collect_elf(file, item, options, search);
	else
		record_set_unchecked(file, item->kind == WALK_ERROR ? FILE_ERROR : FILE_SKIPPED,
				     item->message);
	if (item->kind == WALK_SKIPPED && item->may_hold_code)
		unaudited_report(file, item->message);
}
