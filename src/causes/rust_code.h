/* Where the Rust code probably lies in a file without symbols. */
#pragma once

#include "checks/context.h"

struct rust_code {
	const struct audit *audit;
	VECTOR(struct address_range) ranges; /* by address */
	uint64_t size;                       /* of them all */
};

/* `is_stamped` says that the file is known to hold some. */
void rust_code_init(struct rust_code *rust, const struct audit *audit, bool is_stamped);
void rust_code_deinit(struct rust_code *rust);

bool rust_code_has(const struct rust_code *rust, struct address_range function);
