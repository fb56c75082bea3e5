/*
 * What the verifier of a rewrite must tell from a machine's words, beyond what the decoder says. The
 * rewriter may ask too. It shares no code with the machine's encoder, whose work it has to judge.
 */
#pragma once

#include "isa/insn.h"
#include "isa/word.h"

#include <stddef.h>

enum test_relation {
	TESTS_DIFFER,
	TESTS_AGREE,
	TESTS_ARE_OPPOSITE,
};

struct recognizer {
	uint32_t nop;
	uint32_t sign; /* the return address with sp, in the form that older processors ignore */
	uint32_t authenticate;

	/* A nop, or a landing pad that does nothing else. Copies leave both out. */
	bool (*is_idle)(uint32_t word);

	/* If the word at `address` is idle or a plain jump, moves `address` to where control goes. */
	bool (*step_silently)(uint32_t word, uint64_t *address);

	/* What a conditional branch and another word test, whatever their targets. */
	enum test_relation (*compare_tests)(uint32_t branch, uint32_t other);

	/* Whether `word` adds `offset` to the page that an INSN_PAGE instruction left in `reg`. */
	bool (*adds_page_offset)(uint32_t word, unsigned reg, uint64_t offset);

	/* A complaint if an erratum can strike this OP_ADDRESS instruction where it stands; else NULL. */
	const char *(*erratum_at)(const struct insn *insn);

	/* How many of these bytes, in whole words, surely neither make nor load from a pc-relative address.
	 */
	size_t (*addressless_length)(const uint8_t *bytes, size_t available);
};
