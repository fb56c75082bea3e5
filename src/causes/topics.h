/* A topic is what one change mends: the rules that it silences, and how it is made in each language. */
#pragma once

#include "causes/signs.h"
#include "checks/check.h"

struct topic {
	const char *rules[4]; /* ids; ends with NULL */

	/* One of these two is set. An option was left out of a build; a fault is code that is wrong. */
	const char *option; /* as in "f.c lacks ..." */
	const char *fault;  /* as in "f.c has ..." */
	option_sign *sign;  /* NULL if code that has the option looks no different */

	/* Remedies. Each names its language, so that several can stand together. Any may be NULL.
	 * A fault with none for assembly is one that only compilers make. */
	const char *for_compiler;
	const char *for_assembly;
	const char *for_linker; /* for its stubs */
	const char *for_rust;
	const char *for_go;
	bool go_has_none;
};

/* NULL for a rule whose own summary and remedy serve every language. */
const struct topic *topic_of(const struct rule *rule);
