#include "report/unwind/reports.h"

#include "base/text.h"
#include "cfi/compare.h"
#include "report/unwind/shape.h"

#include <inttypes.h>

enum change {
	CHANGE_NONE,
	CHANGE_ROWS,
	CHANGE_CODE,
	CHANGE_REMOVED,
	CHANGE_ADDED,
	CHANGE_DAMAGED,
	CHANGE_COUNT,
};

static const struct {
	const char *id;
	const char *counted_as;
} changes[] = {
	[CHANGE_NONE] = {"equal", "equal"},
	[CHANGE_ROWS] = {"rows", "with other rows"},
	[CHANGE_CODE] = {"code", "with other code"},
	[CHANGE_REMOVED] = {"removed", "only in the old file"},
	[CHANGE_ADDED] = {"added", "only in the new file"},
	[CHANGE_DAMAGED] = {"damaged", "damaged"},
};

/* One file, and its function of the pair in hand. */
struct build {
	const char *label; /* "old" or "new" */
	struct unwind_file *file;
	const struct cfi_fde *fde; /* NULL if it lacks the function */
	struct cfi_rows rows;      /* with CHANGE_ROWS, at the first difference */
};

struct diff {
	struct unwind_writer *writer;
	struct build builds[2];
	uint64_t offset; /* of the first difference */
	struct unwind_pair pair;
	struct protection_verdict protection;
	size_t counts[CHANGE_COUNT];
	size_t protection_counts[PROTECTION_CHANGE_COUNT];
};

static uint64_t size_of(const struct cfi_fde *fde)
{
	return fde->end - fde->start;
}

static enum change classify(struct diff *diff, struct unwind_pair pair)
{
	struct build *old = &diff->builds[0];
	struct build *new = &diff->builds[1];

	old->fde = pair.old;
	new->fde = pair.new;
	if (!pair.old || !pair.new)
		return pair.old ? CHANGE_REMOVED : CHANGE_ADDED;
	if (size_of(pair.old) != size_of(pair.new))
		return CHANGE_CODE;
	cfi_rows_begin(&old->rows, &old->file->table, pair.old);
	cfi_rows_begin(&new->rows, &new->file->table, pair.new);
	if (cfi_compare_rows(&old->rows, &new->rows, &diff->offset))
		return function_code_is_same(function_code_of(old->file, pair.old),
					     function_code_of(new->file, pair.new))
			       ? CHANGE_ROWS
			       : CHANGE_CODE;
	return old->rows.damage.cause || new->rows.damage.cause ? CHANGE_DAMAGED : CHANGE_NONE;
}

static void put_aspect_name(struct cfi_text *text, unsigned aspect)
{
	static const char *const names[] = {
		[CFI_ASPECT_CFA] = "cfa",
		[CFI_ASPECT_RA_STATE] = "ra_state",
		[CFI_ASPECT_KEY] = "key",
		[CFI_ASPECT_SIGNAL_FRAME] = "signal_frame",
		[CFI_ASPECT_TAGGED_STACK] = "tagged_stack",
		[CFI_ASPECT_RETURN_ADDRESS_REGISTER] = "return_address_register",
		[CFI_ASPECT_ARGS_SIZE] = "args_size",
	};

	if (aspect < CFI_ASPECT_FIRST_REGISTER)
		cfi_text_put(text, names[aspect]);
	else
		cfi_text_register(text, aspect - CFI_ASPECT_FIRST_REGISTER);
}

static void put_aspect_value(struct cfi_text *text, unsigned aspect, const struct cfi_rows *rows)
{
	switch (aspect) {
	case CFI_ASPECT_CFA:
		cfi_text_cfa(text, &rows->row.cfa);
		break;
	case CFI_ASPECT_RA_STATE:
		unwind_put_ra_state(text, rows);
		break;
	case CFI_ASPECT_KEY:
		cfi_text_put(text, rows->cie->b_key ? "B" : "A");
		break;
	case CFI_ASPECT_SIGNAL_FRAME:
		cfi_text_put(text, rows->cie->signal_frame ? "yes" : "no");
		break;
	case CFI_ASPECT_TAGGED_STACK:
		cfi_text_put(text, rows->cie->tagged_stack ? "yes" : "no");
		break;
	case CFI_ASPECT_RETURN_ADDRESS_REGISTER:
		cfi_text_register(text, rows->cie->return_address_register);
		break;
	case CFI_ASPECT_ARGS_SIZE:
		cfi_text_number(text, (int64_t)rows->row.args_size);
		break;
	default: {
		struct cfi_rule rule = cfi_row_rule(&rows->row, aspect - CFI_ASPECT_FIRST_REGISTER);

		cfi_text_rule(text, &rule);
	}
	}
}

static unsigned next_difference(const struct diff *diff, unsigned aspect)
{
	return cfi_next_difference(&diff->builds[0].rows, &diff->builds[1].rows, aspect);
}

/* Runs the whole function, which leaves its signing changes in the writer and finds all its damage. */
static void scan_function(struct unwind_writer *writer, const struct build *build)
{
	unwind_writer_begin(writer, build->file, build->fde);
	while (unwind_writer_next(writer))
		continue;
	unwind_file_note_damage(build->file, &writer->rows);
}

static const char *name_of(const struct diff *diff)
{
	const char *name = NULL;

	for (const struct build *build = diff->builds; !name && build < diff->builds + 2; build++)
		name = build->fde ? unwind_file_name(build->file, build->fde) : NULL;
	return name;
}

static void put_differences_text(struct diff *diff)
{
	struct cfi_text *text = &diff->writer->text;

	for (unsigned aspect = 0; (aspect = next_difference(diff, aspect)) < CFI_ASPECT_COUNT; aspect++) {
		cfi_text_put(text, "  ");
		put_aspect_name(text, aspect);
		cfi_text_put(text, ": ");
		put_aspect_value(text, aspect, &diff->builds[0].rows);
		cfi_text_put(text, " -> ");
		put_aspect_value(text, aspect, &diff->builds[1].rows);
		cfi_text_put(text, "\n");
	}
}

static void write_verdict(struct diff *diff, enum change change)
{
	FILE *stream = diff->writer->stream;
	const struct build *old = &diff->builds[0];
	const struct build *new = &diff->builds[1];

	if (change == CHANGE_ROWS) {
		fprintf(stream, "rows differ from +%" PRIu64, diff->offset);
	} else if (change == CHANGE_CODE) {
		fprintf(stream, "code differs (%" PRIu64 " -> %" PRIu64 " bytes)", size_of(old->fde),
			size_of(new->fde));
	} else if (change == CHANGE_DAMAGED) {
		fputs("not compared, as its table is damaged", stream);
	} else {
		fputs(diff->pair.only_table_is_missing ? "has a table only in " : "only in ", stream);
		text_write(stream, (old->fde ? old : new)->file->path);
	}
	fputc('\n', stream);
}

static void put_protection_text(struct diff *diff)
{
	struct cfi_text *text = &diff->writer->text;
	bool is_lost = diff->protection.change == PROTECTION_SIGNING_LOST;

	cfi_text_put(text, "  ");
	cfi_text_put(text, protection_change_text(diff->protection.change));
	if (diff->protection.is_leaf)
		cfi_text_put(text, is_lost ? "; the new code does not save its return address"
					   : "; the old code did not save its return address");
	if (diff->pair.by_address_alone)
		cfi_text_put(text, "; only their address pairs the two");
	cfi_text_put(text, "\n");
}

static void write_text(struct diff *diff, enum change change)
{
	struct unwind_writer *writer = diff->writer;
	const struct build *first = &diff->builds[change == CHANGE_ADDED];

	unwind_write_name(writer, name_of(diff));
	fputs(" at ", writer->stream);
	terminal_write_location(writer->stream, image_locate(first->file->image, first->fde->start));
	fputs(": ", writer->stream);
	write_verdict(diff, change);
	if (diff->protection.change)
		put_protection_text(diff);
	if (change == CHANGE_ROWS)
		put_differences_text(diff);

	for (const struct build *build = diff->builds; build < diff->builds + 2; build++) {
		if (build->fde)
			scan_function(writer, build);
		if (change != CHANGE_ROWS ||
		    next_difference(diff, CFI_ASPECT_RA_STATE) != CFI_ASPECT_RA_STATE)
			continue;
		cfi_text_put(&writer->text, "  ");
		cfi_text_put(&writer->text, build->label);
		cfi_text_put(&writer->text, writer->changes.offsets.count ? " signing state changes at "
									  : " signing state never changes");
		unwind_put_changes(writer);
		cfi_text_put(&writer->text, "\n");
	}
}

static json_t *build_json(struct unwind_writer *writer, const struct build *build)
{
	if (!build->fde)
		return json_null();

	struct location start = image_locate(build->file->image, build->fde->start);
	json_t *object = json_object();

	scan_function(writer, build);
	json_set_location(object, "start", start);
	json_object_set_new(object, "end", json_address(start.address + size_of(build->fde)));
	json_object_set_new(object, "ra_state_changes", unwind_changes_json(writer));
	return object;
}

static json_t *differences_json(struct diff *diff)
{
	struct cfi_text *text = &diff->writer->text;
	json_t *array = json_array();

	for (unsigned aspect = 0; (aspect = next_difference(diff, aspect)) < CFI_ASPECT_COUNT; aspect++) {
		json_t *object = json_object();

		put_aspect_name(text, aspect);
		json_object_set_new(object, "what", json_text(cfi_text_take(text)));
		for (const struct build *build = diff->builds; build < diff->builds + 2; build++) {
			put_aspect_value(text, aspect, &build->rows);
			json_object_set_new(object, build->label, json_text(cfi_text_take(text)));
		}
		json_array_append_new(array, object);
	}
	return array;
}

static void write_json(struct diff *diff, enum change change)
{
	json_t *object = json_pack("{so ss}", "name", json_text(name_of(diff)), "change", changes[change].id);

	for (const struct build *build = diff->builds; build < diff->builds + 2; build++)
		json_object_set_new(object, build->label, build_json(diff->writer, build));
	if (change == CHANGE_ROWS) {
		json_object_set_new(object, "offset", json_integer((json_int_t)diff->offset));
		json_object_set_new(object, "differences", differences_json(diff));
	}
	if (diff->protection.change)
		json_object_set_new(object, "protection",
				    json_pack("{ss sb sb}", "change",
					      protection_change_id(diff->protection.change), "leaf",
					      diff->protection.is_leaf, "paired_by_address",
					      diff->pair.by_address_alone));
	json_stream_value(&diff->writer->json, NULL, object);
}

static void write_summary_text(struct diff *diff, size_t total)
{
	FILE *stream = diff->writer->stream;

	unwind_writer_flush(diff->writer);
	fprintf(stream, "%zu function%s: %zu equal", total, plural(total), diff->counts[CHANGE_NONE]);
	for (enum change change = CHANGE_ROWS; change < CHANGE_COUNT; change++)
		if (diff->counts[change])
			fprintf(stream, ", %zu %s", diff->counts[change], changes[change].counted_as);
	for (enum protection_change change = PROTECTION_SIGNING_LOST; change < PROTECTION_CHANGE_COUNT;
	     change++)
		if (diff->protection_counts[change])
			fprintf(stream, "; %s in %zu", protection_change_text(change),
				diff->protection_counts[change]);
	fputc('\n', stream);
}

static void write_summary_json(struct diff *diff)
{
	struct json_stream *json = &diff->writer->json;
	json_t *counts = json_object();
	json_t *protections = json_object();
	json_t *damage = unwind_damage_json(json_array(), diff->builds[0].file);

	for (enum change change = CHANGE_NONE; change < CHANGE_COUNT; change++)
		json_object_set_new(counts, changes[change].id,
				    json_integer((json_int_t)diff->counts[change]));
	for (enum protection_change change = PROTECTION_SIGNING_LOST; change < PROTECTION_CHANGE_COUNT;
	     change++)
		json_object_set_new(protections, protection_change_id(change),
				    json_integer((json_int_t)diff->protection_counts[change]));
	json_stream_close(json);
	json_stream_value(json, "counts", counts);
	json_stream_value(json, "protection_counts", protections);
	json_stream_value(json, "damage", unwind_damage_json(damage, diff->builds[1].file));
}

/* Gives whether it was listed. */
static bool compare_pair(struct diff *diff, struct unwind_pair pair, unsigned only)
{
	enum change change = classify(diff, pair);

	diff->counts[change]++;
	if (change == CHANGE_NONE)
		return false;
	diff->pair = pair;
	diff->protection =
		protection_judge(pair, diff->builds[0].file, diff->builds[1].file, &diff->writer->rows);
	diff->protection_counts[diff->protection.change]++;

	bool is_listed = !only || (only >> diff->protection.change & 1);

	if (is_listed && diff->writer->is_json)
		write_json(diff, change);
	else if (is_listed)
		write_text(diff, change);
	else /* damage could hide a change, so it is still reported */
		for (const struct build *build = diff->builds; build < diff->builds + 2; build++)
			if (build->fde)
				scan_function(diff->writer, build);
	return is_listed;
}

bool unwind_report_diff(struct unwind_writer *writer, struct unwind_file *old, struct unwind_file *new,
			unsigned only)
{
	struct diff diff = {.writer = writer,
			    .builds = {{.label = "old", .file = old}, {.label = "new", .file = new}}};
	struct unwind_pairs pairs;
	bool has_listed = false;

	if (writer->is_json) {
		json_stream_value(&writer->json, "old", json_text(old->path));
		json_stream_value(&writer->json, "new", json_text(new->path));
		json_stream_array(&writer->json, "functions");
	}
	unwind_pairs_find(&pairs, old, new);
	vector_for_each (pair, &pairs.list)
		has_listed |= compare_pair(&diff, *pair, only);
	if (writer->is_json)
		write_summary_json(&diff);
	else
		write_summary_text(&diff, pairs.list.count);
	vector_deinit(&pairs.list);
	cfi_rows_deinit(&diff.builds[0].rows);
	cfi_rows_deinit(&diff.builds[1].rows);
	return !has_listed;
}
