#include "rewrite/verify/verifier.h"

const char *rewrite_fault_kind_name(enum rewrite_fault_kind kind)
{
	static const char *const names[] = {
		[FAULT_HEADER] = "header", [FAULT_BYTES] = "bytes",
		[FAULT_PATCH] = "patch",   [FAULT_INSTRUCTION] = "instruction",
		[FAULT_UNWIND] = "unwind", [FAULT_LANDING_PAD] = "landing-pad",
		[FAULT_MARK] = "mark",     [FAULT_SIGNING] = "signing",
	};

	return names[kind];
}

bool verifier_fault(struct verifier *verifier, enum rewrite_fault_kind kind, uint64_t address,
		    const char *format, ...)
{
	struct verification *verification = verifier->verification;
	va_list arguments;

	va_start(arguments, format);
	vector_push(&verification->faults,
		    (struct rewrite_fault){kind, address,
					   arena_vformat(&verification->arena, format, arguments)});
	va_end(arguments);
	return false;
}

typedef void verifier_step(struct verifier *verifier);

/* `steps` ends with NULL. */
static void run_steps(struct verifier *verifier, struct span new_bytes, verifier_step *const *steps)
{
	struct image image;
	struct binary new = {0};
	struct error error;

	*verifier->verification = (struct verification){.is_repair = verifier->survey};
	verifier->new = &new;
	if (!image_open(&image, new_bytes, &error))
		verifier_fault(verifier, FAULT_HEADER, 0, "%s", error.message);
	else if (!binary_open(&new, &image, &error))
		verifier_fault(verifier, new.table.sections.count ? FAULT_UNWIND : FAULT_HEADER, 0, "%s",
			       error.message);
	for (; *steps && !verifier->verification->faults.count; steps++)
		(*steps)(verifier);
	verifier->new = NULL;
	vector_deinit(&verifier->patches);
	vector_deinit(&verifier->unproven);
	map_deinit(&verifier->new_names);
	map_deinit(&verifier->signed_groups);
	binary_close(&new);
	image_close(&image);
}

void verify_layout(struct verification *verification, const struct binary *old, struct span new_bytes)
{
	static verifier_step *const steps[] = {
		verify_segments, verify_sections, verify_contents, verify_tables, verify_code, NULL,
	};

	run_steps(&(struct verifier){.verification = verification, .old = old}, new_bytes, steps);
}

void verify_repair(struct verification *verification, const struct survey *survey, struct span new_bytes,
		   fix_set audited)
{
	static verifier_step *const steps[] = {
		verify_segments,      verify_renamed_functions, verify_sections,
		verify_contents,      verify_repaired_headers,  verify_repaired_tables,
		verify_repaired_code, verify_repair_by_audit,   NULL,
	};
	struct verifier verifier = {
		.verification = verification, .old = survey->binary, .survey = survey, .audited = audited};

	run_steps(&verifier, new_bytes, steps);
}

static bool holds_layout(struct span bytes)
{
	CLEANUP(image_close) struct image image = {0};
	struct error ignored;

	return image_open(&image, bytes, &ignored) && image_find_section(&image, LAYOUT_CODE_SECTION);
}

void verify_rewrite(struct verification *verification, const struct binary *old, struct span new_bytes)
{
	CLEANUP(survey_deinit) struct survey survey = {0};

	verify_layout(verification, old, new_bytes);
	if (holds_layout(new_bytes) || (!verification->faults.count && old->recognizer))
		return;
	verification_deinit(verification);
	survey_take(&survey, old, verified_fixes(old));
	verify_repair(verification, &survey, new_bytes, 0);
}

void verification_deinit(struct verification *verification)
{
	vector_deinit(&verification->faults);
	vector_deinit(&verification->remaining);
	arena_deinit(&verification->arena);
}
