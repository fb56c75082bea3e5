/* What the parts of the survey share. For use inside this folder. */
#pragma once

#include "checks/context.h"
#include "rewrite/survey/survey.h"

/* An instruction that needs another row, as one function that runs it sees it. */
struct row_site {
	uint64_t address;
	uint64_t function;
	const struct frame *view; /* NULL if this function's frames are not to be trusted */
	regset preserved;
	uint8_t length;
	bool b_key;
	bool is_for_signing;
};

struct pad_need {
	uint64_t address;
	uint64_t function;
	unsigned kinds;
};

/* An indirect jump within a function, as one function that runs it sees it. */
struct inner_jump {
	uint64_t address;
	struct spread_switch table; /* `addition` is 0 unless it could be spread */
	uint64_t function;
	unsigned kind;
};

struct surveyor {
	struct survey *survey;
	VECTOR(struct row_site) sites;
	VECTOR(struct owned_range) framed; /* code that would run with a signed return address */
	struct map signable;               /* functions */
	VECTOR(struct pad_need) needs;
	VECTOR(struct inner_jump) jumps;
	VECTOR(struct address_maker) makers;
	struct map doubted_names;   /* addresses, or whole pages, that other instructions may make too */
	struct address_set entered; /* where control can arrive other than from the instruction before */
	struct address_set pinned;  /* code that is read as data or watched, and so must not change */
	struct arena scratch;       /* until the survey is complete */
};

/* One function, with what the audit has just made of it. */
struct surveyed {
	struct function_audit *audit;
	fix_set faulty;          /* the fixes whose checks have a finding in it */
	struct map doubted_rows; /* the instructions whose rows the audit would not judge */
	bool is_signable;
};

static inline void survey_leave(struct survey *survey, enum fix fix, uint64_t function, uint64_t address,
				const char *reason)
{
	survey->barred |= FIX_BIT(fix);
	vector_push(&survey->unmended, (struct unmended){function, address, fix, reason});
}

/* Each part looks at every function, and then at the whole audit. */
void survey_rows_of(struct surveyor *surveyor, const struct surveyed *surveyed);
void survey_settle_rows(struct surveyor *surveyor, const struct audit *audit);

void survey_stack_of(struct survey *survey, struct function_audit *audit);
void survey_settle_stack(struct survey *survey, const struct audit *audit);

/* Gives whether the function can be signed. */
bool survey_signing_of(struct surveyor *surveyor, const struct surveyed *surveyed);
void survey_settle_signing(struct surveyor *surveyor, const struct audit *audit);

void survey_pads_of(struct surveyor *surveyor, struct function_audit *audit);
void survey_settle_pads(struct surveyor *surveyor, const struct audit *audit);

void survey_find_pinned(struct surveyor *surveyor, const struct code *code);
/* Whether a stub with no exception table can stand in for the instruction. */
bool survey_can_move(const struct surveyor *surveyor, const struct insn *insn);
