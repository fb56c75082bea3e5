/* Runs the checks on one image. */
#pragma once

#include "checks/check.h"
#include "elf/symbols.h"

/* Sees an audit from within. It is called on the audit's threads. */
struct audit_observer {
	void *context;
	/* Optional: it makes the audit keep all references. `outcomes` is by position in checks[]. */
	void (*on_function)(void *context, struct function_audit *audit, const struct outcome *outcomes);
	void (*on_end)(void *context, const struct audit *audit);
};

struct audit_options {
	check_set selected; /* empty: every check that applies to the file */
	check_set required; /* these run too, and their absence is an error */
	bool auth_traps_on_failure;
	uint64_t guard_size;                   /* 0: the machine's default */
	uint64_t page_size;                    /* a power of two that the file must load with, or 0 */
	unsigned threads;                      /* never changes the result */
	bool no_shortcuts;                     /* nor does this */
	const struct audit_observer *observer; /* or NULL */
};

/* Addresses here are the image's own; image_locate() gives the form that users see. */
struct witness {
	uint64_t address;
	const char *message;
};

struct finding {
	uint64_t address;
	const struct rule *rule;
	enum severity severity;
	bool whole_file; /* an `absent` finding: it has no address and no function */
	const char *message;
	const char *function; /* the symbol as stored, or NULL */
	uint64_t function_address;
	/* A hash of the function's instructions without their addresses, which a relink leaves alone. */
	uint64_t function_shape;
	const struct witness *witnesses;
	size_t witness_count;
};

enum check_status {
	CHECK_NOT_RUN, /* left out by the selection */
	CHECK_NOT_APPLICABLE,
	CHECK_CLEAN,
	CHECK_FINDINGS,
	CHECK_ABSENT,
	CHECK_INCOMPLETE, /* nothing was found, but some code could not be checked */
};

/* Code that was not checked, or a function that was checked only in part. */
struct unchecked {
	uint64_t address;
	uint64_t size;
	const char *reason; /* a constant phrase, such as "unknown instruction" */
};

struct coverage {
	uint64_t code_bytes; /* executable bytes less padding and proven data */
	uint64_t checked_bytes;
	uint64_t functions;
	uint64_t incomplete_functions;
};

/* Of functions. They are counted only if stack-protector is required. */
struct canary_counts {
	uint64_t present;
	uint64_t lacking;
};

/* Names point into the image, which must outlive the result. */
struct audit_result {
	const struct machine *machine; /* NULL unless the file has code that can be decoded */
	struct coverage coverage;
	struct canary_counts canaries;
	enum check_status statuses[MOST_CHECKS]; /* by position in checks[] */
	VECTOR(struct finding) findings;         /* whole-file ones first, then by address and rule id */
	VECTOR(struct unchecked) unchecked;      /* by address */
	struct arena arena;
};

/*
 * Whether the image has machine code that can be audited. If not, `error` says what it is instead:
 * another machine, debug information only, an LTO object, no code.
 */
bool audit_accepts(const struct image *image, struct error *error);
/* The same, but a linked file of any machine will do, unless the options name only checks of code. */
bool audit_accepts_file(const struct image *image, const struct audit_options *options, struct error *error);

/* One of the two must accept the image. Damage inside it lowers the coverage, and never fails the audit. */
void audit_image(const struct image *image, const struct audit_options *options, struct audit_result *result);
void audit_result_deinit(struct audit_result *result);
