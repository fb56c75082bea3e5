#include "rewrite/verify/verifier.h"

const char *rewrite_fault_kind_name(enum rewrite_fault_kind kind)
{
	static const char *const names[] = {
		[FAULT_HEADER] = "header", [FAULT_BYTES] = "bytes",
		[FAULT_PATCH] = "patch",   [FAULT_INSTRUCTION] = "instruction",
		[FAULT_UNWIND] = "unwind", [FAULT_LANDING_PAD] = "landing-pad",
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

static void run_steps(struct verifier *verifier)
{
	static void (*const steps[])(struct verifier *) = {
		verify_segments, verify_sections, verify_contents, verify_tables, verify_code,
	};

	for (size_t i = 0; i < ARRAY_LENGTH(steps) && !verifier->verification->faults.count; i++)
		steps[i](verifier);
}

void verify_rewrite(struct verification *verification, const struct binary *old, struct span new_bytes)
{
	struct image image;
	struct binary new = {0};
	struct verifier verifier = {.verification = verification, .old = old, .new = &new};
	struct error error;

	*verification = (struct verification){0};
	if (!image_open(&image, new_bytes, &error))
		verifier_fault(&verifier, FAULT_HEADER, 0, "%s", error.message);
	else if (!binary_open(&new, &image, &error))
		verifier_fault(&verifier, new.table.sections.count ? FAULT_UNWIND : FAULT_HEADER, 0, "%s",
			       error.message);
	else
		run_steps(&verifier);
	vector_deinit(&verifier.patches);
	binary_close(&new);
	image_close(&image);
}

void verification_deinit(struct verification *verification)
{
	vector_deinit(&verification->faults);
	arena_deinit(&verification->arena);
}
