/*
 * Audits the hardening and the unwind tables of one ELF file, as `elfvet audit` does.
 * Build with `pkg-config --cflags --libs elfvet`.
 *
 * The library never prints, exits or changes its input. Any number of threads may run audits, and
 * read one that has finished. Everything that an audit gives holds until elfvet_audit_close().
 * A call needs 64 KB of the caller's stack.
 *
 * Later releases may add members to the end of each struct, and values to each enum. So set `size`
 * in the options, and reach the other structs only through the pointers that the library gives.
 */
#ifndef ELFVET_AUDIT_H
#define ELFVET_AUDIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

enum elfvet_audit_status {
	ELFVET_AUDIT_OK = 0, /* the audit ran; it may have findings */
	ELFVET_AUDIT_NO_MEMORY = -1,
	ELFVET_AUDIT_BAD_OPTIONS = -2,
	ELFVET_AUDIT_UNREADABLE = -3,       /* missing, damaged, or not an ELF file */
	ELFVET_AUDIT_NOTHING_TO_CHECK = -4, /* debug information only, or no check is for such a file */
};

enum elfvet_audit_flag {
	ELFVET_AUDIT_AUTH_TRAPS_ON_FAILURE = 1 << 0, /* the CPU has FEAT_FPAC */
};

/* Start from `{.size = sizeof(struct elfvet_audit_options)}`: zero is the default of every member. */
struct elfvet_audit_options {
	size_t size;
	const char *checks;  /* such as "pac-ret,bti"; NULL for all that apply */
	const char *require; /* likewise, or "all": their absence is an error, with every gap listed */
	uint64_t guard_size; /* of the stack, in bytes; 0 for the machine's default */
	uint32_t threads;    /* 0 or 1: only the caller's. It never changes the result. */
	uint32_t flags;      /* of enum elfvet_audit_flag */
};

struct elfvet_audit;

/*
 * Both set `*audit` after a failure too, so that elfvet_audit_message() can give the cause; always
 * close it. It may then be NULL, which every function accepts. `options` may be NULL. The input is
 * not used after the call. A file is mapped, so one that shrinks during the call raises SIGBUS.
 */
enum elfvet_audit_status elfvet_audit_path(const char *path, const struct elfvet_audit_options *options,
					   struct elfvet_audit **audit);
enum elfvet_audit_status elfvet_audit_memory(const void *data, size_t size,
					     const struct elfvet_audit_options *options,
					     struct elfvet_audit **audit);
void elfvet_audit_close(struct elfvet_audit *audit);

/* Why the audit failed, without the file's name; "" if it did not. */
const char *elfvet_audit_message(const struct elfvet_audit *audit);

/*
 * In the structs below, an address is a link-time address, or in a relocatable file an offset in the
 * section named beside it. Names and messages hold bytes from the file: escape them for display.
 */

struct elfvet_summary {
	const char *machine; /* "aarch64", "x86-64", "riscv", ... */
	uint64_t code_bytes; /* executable bytes less padding and proven data */
	uint64_t checked_bytes;
	uint64_t functions;
	uint64_t incomplete_functions;
};

enum elfvet_check_status {
	ELFVET_CHECK_NOT_APPLICABLE = 1, /* even a required check: it gives no finding then */
	ELFVET_CHECK_CLEAN = 2,
	ELFVET_CHECK_FINDINGS = 3,
	ELFVET_CHECK_ABSENT = 4,     /* the file does not use the protection at all */
	ELFVET_CHECK_INCOMPLETE = 5, /* nothing was found, but some code could not be checked */
};

struct elfvet_check {
	const char *name;
	enum elfvet_check_status status;
};

enum elfvet_severity {
	ELFVET_SEVERITY_NOTE = 0,
	ELFVET_SEVERITY_WARNING = 1,
	ELFVET_SEVERITY_ERROR = 2,
};

struct elfvet_finding {
	const char *rule; /* "pac-ret/unprotected-return" */
	const char *message;
	enum elfvet_severity severity;
	bool whole_file; /* it has no address and no function */
	uint64_t address;
	const char *section;  /* NULL in a linked file */
	const char *function; /* the symbol as stored, or NULL */
	uint64_t function_address;
	const char *function_section;
};

/* One step of the way to a finding, such as where a value went bad. */
struct elfvet_witness {
	uint64_t address;
	const char *section;
	const char *message;
};

struct elfvet_unchecked {
	uint64_t address;
	const char *section;
	uint64_t size;
	const char *reason;
};

/* What made some of the findings, and how to mend them all. */
struct elfvet_cause {
	const char *check;
	const char *summary; /* "b.c lacks pac-ret" */
	const char *remedy;
	const char *evidence;  /* or NULL */
	const char *language;  /* "go", "rust", "c", "c++", "assembly", ..., or NULL */
	const char *toolchain; /* "GCC 14.2.0", or NULL */
	const char *source;    /* a source or object file, or NULL */
	bool guessed;          /* the language or the source is only likely */
	uint64_t functions;
	uint64_t findings;
};

struct elfvet_range {
	uint64_t address;
	const char *section;
	uint64_t size;
};

/* NULL after a failure. */
const struct elfvet_summary *elfvet_audit_summary(const struct elfvet_audit *audit);

/* These count from 0, and give NULL after the last. Findings about the whole file come first, then by
 * address. */
const struct elfvet_check *elfvet_audit_check(const struct elfvet_audit *audit, size_t index);
const struct elfvet_finding *elfvet_audit_finding(const struct elfvet_audit *audit, size_t index);
const struct elfvet_witness *elfvet_finding_witness(const struct elfvet_finding *finding, size_t index);
const struct elfvet_unchecked *elfvet_audit_unchecked(const struct elfvet_audit *audit, size_t index);

/* These count likewise. Causes come worst first, and the code that has a cause's findings by address. */
const struct elfvet_cause *elfvet_audit_cause(const struct elfvet_audit *audit, size_t index);
const struct elfvet_range *elfvet_cause_range(const struct elfvet_cause *cause, size_t index);
/* Every finding has one. */
const struct elfvet_cause *elfvet_finding_cause(const struct elfvet_finding *finding);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
