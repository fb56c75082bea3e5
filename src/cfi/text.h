/*
 * Spells registers, rules and expressions. All of it is plain ASCII with no quote or backslash. The
 * small pieces are inline because a large library's dump has tens of millions of them.
 */
#pragma once

#include "cfi/rows.h"

/* Growing text, not terminated. A zeroed one is ready once it has a target. */
struct cfi_text {
	const struct cfi_target *target;
	VECTOR(char) chars;
};

static inline void cfi_text_put_bytes(struct cfi_text *text, const char *bytes, size_t size)
{
	vector_append(&text->chars, bytes, size);
}

static inline void cfi_text_put(struct cfi_text *text, const char *string)
{
	cfi_text_put_bytes(text, string, strlen(string));
}

/* Ends the column that began at `start` with at least one space. Gives where the next begins. */
size_t cfi_text_pad(struct cfi_text *text, size_t start, size_t width);

/* "16" or "-16" */
void cfi_text_number(struct cfi_text *text, int64_t value);
/* "+16" or "-16" */
void cfi_text_offset(struct cfi_text *text, int64_t value);
/* "0x10" */
void cfi_text_hex(struct cfi_text *text, uint64_t value);
/* "sp", "fp", "x19", "rbx"; "reg77" for a number that has no name here. */
void cfi_text_register(struct cfi_text *text, uint64_t reg);
/* "breg sp+8; deref" */
void cfi_text_expression(struct cfi_text *text, struct span expression);
/* "sp+16" or "{...}" */
void cfi_text_cfa(struct cfi_text *text, const struct cfi_rule *rule);
/* "[cfa-16]", "cfa-16", "x9", "[{...}]", "{...}", "same" or "undefined" */
void cfi_text_rule(struct cfi_text *text, const struct cfi_rule *rule);

/* Gives the text as a string, which holds until the next change, and starts afresh. */
const char *cfi_text_take(struct cfi_text *text);
void cfi_text_deinit(struct cfi_text *text);

/* "unsigned", "signed", "signed-with-pc" or "computed" */
const char *cfi_ra_state_name(enum cfi_ra_state state);
