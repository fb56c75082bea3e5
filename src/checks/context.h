/* What a check works with. */
#pragma once

#include "analysis/frame/frame.h"
#include "checks/audit.h"
#include "discover/explore.h"
#include "elf/linkage.h"
#include "flow/solver.h"

#define NO_FUNCTION UINT64_MAX

/* Code that some checks did not judge. */
struct skip {
	struct hole hole;
	uint64_t function;
	check_set checks;
	bool is_from_discovery; /* else one check gave the reason */
};

/* What a check saw in one function, and needs again when it has seen them all. */
struct memo {
	uint64_t key;
	uint64_t address;
	uint64_t function;
	uint8_t check;
	uint8_t kind; /* the check defines these */
};

/* What one thread has found so far. */
struct audit_log {
	VECTOR(struct finding) findings;
	VECTOR(struct skip) skips;
	VECTOR(struct memo) memos;
	uint32_t observed[MOST_CHECKS];
	struct canary_counts canaries;
	check_set applied;   /* to some function, or to the file */
	struct arena arena;  /* messages and witnesses */
	char keep_apart[64]; /* from the next thread's cache line */
};

/* One file's audit. While functions are being checked, it is shared and must not change. */
struct audit {
	const struct audit_options *options;
	const struct machine *machine; /* NULL unless the file has code that can be decoded */
	const struct image *image;
	struct linkage linkage;
	struct object object; /* zeroed unless some check reads the code */
	struct program program;
	struct exploration exploration; /* filled in before check_file() runs */
	struct audit_log log;           /* by then, that of all the threads, with the memos sorted */
	struct address_set read;        /* the code of the functions that some check applies to */
	check_set running;
	unsigned check; /* the position of the one whose turn it is, after the functions */
	uint64_t guard_size;
};

/* The most that a function does to the frame that it is entered with. */
enum frame_use {
	FRAME_USE_UNSEEN,
	FRAME_USE_NOTHING,
	FRAME_USE_REGISTERS, /* it changes some that are its caller's, or returns through another */
	FRAME_USE_STACK,
};

/* One function's turn. */
struct function_audit {
	const struct audit *audit;
	const struct machine *machine;
	const struct object *object;
	const struct function *function;
	const struct graph *graph;
	struct arena *scratch; /* released after the last check of this function */
	struct audit_log *log;
	unsigned check; /* the position of the one that is running */

	const struct frame_analysis *frames; /* for audit_frames() alone */
	bool tried_frames;
	enum frame_use frame_use; /* for audit_is_frameless() and audit_keeps_entry_frame() alone */
};

/*
 * Adds a finding with the rule's severity and summary, which the caller may change until the next
 * one. Of several with the same rule and address, one is kept.
 */
__attribute__((cold)) struct finding *audit_report(struct function_audit *audit, const struct rule *rule,
						   uint64_t address);
/* The same from check_file(), which names the function. */
struct finding *audit_report_in_file(struct audit *audit, const struct rule *rule, uint64_t address,
				     uint64_t function_address);

/* These work on the log's newest finding. The format must be a string literal. */
void audit_describe(struct audit_log *log, const char *format, ...) __attribute__((format(printf, 2, 3)));
void audit_add_witness(struct audit_log *log, uint64_t address, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/* Says that one instruction was not judged. The function then counts as skipped, whatever is returned. */
__attribute__((cold)) void audit_skip(struct function_audit *audit, const struct insn *insn,
				      const char *reason);
void audit_skip_in_file(struct audit *audit, uint64_t address, const char *reason);
/* From check_file(): turns the findings that the whole file puts in doubt into skips. */
void audit_retract(struct audit *audit, bool (*is_in_doubt)(const struct audit *, const struct finding *),
		   const char *reason);

/* Notes facts about the file, in bits that the running check defines, for its check_file() and is_used(). */
void audit_observe(struct function_audit *audit, uint32_t facts);

static inline uint32_t audit_observed(const struct audit *audit)
{
	return audit->log.observed[audit->check];
}

static inline bool audit_is_required(const struct audit *audit, unsigned check)
{
	return audit->options->required >> check & 1;
}

void audit_remember(struct function_audit *audit, unsigned kind, uint64_t key, uint64_t address);
int memo_compare(const void *left, const void *right);
bool audit_recalls(const struct audit *audit, unsigned kind, uint64_t key);

/* solve() in the function's scratch memory. */
static inline bool audit_solve(struct function_audit *audit, struct solution *solution,
			       const struct domain *domain, void *context)
{
	return solve(solution, audit->graph, domain, context, audit->scratch);
}

/* The function's frames if a call enters it, solved on first use. NULL for one past the budget. */
const struct frame_analysis *audit_frames(struct function_audit *audit);
/* For `passes_at_a_glance`: it makes no call, and only its returns use the stack pointer. */
bool audit_is_frameless(struct function_audit *audit);
/* The same, and it leaves its caller's registers and the return address alone too. */
bool audit_keeps_entry_frame(struct function_audit *audit);
