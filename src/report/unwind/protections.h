/* What a function's table says that it has lost or gained, whether or not its code is the same. */
#pragma once

#include "report/unwind/pairs.h"

enum protection_change {
	PROTECTION_KEPT,
	PROTECTION_SIGNING_LOST,
	PROTECTION_SIGNING_GAINED,
	PROTECTION_TABLE_LOST,
	PROTECTION_TABLE_GAINED,
	PROTECTION_CHANGE_COUNT,
};

struct protection_verdict {
	enum protection_change change;
	bool is_leaf; /* the build that does not sign never saves its return address, and so need not */
};

/* "signing-lost", and "signing lost". */
const char *protection_change_id(enum protection_change change);
const char *protection_change_text(enum protection_change change);

/* `rows` is an iterator to work with. */
struct protection_verdict protection_judge(struct unwind_pair pair, const struct unwind_file *old,
					   const struct unwind_file *new, struct cfi_rows *rows);
