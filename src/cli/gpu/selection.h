/* The options with which the gpu commands choose targets and kernels. */
#pragma once

#include "base/map.h"
#include "cli/command.h"
#include "gpu/kernel.h"

extern const struct option_spec option_arch;
extern const struct option_spec option_kernel;
extern const struct option_spec option_functions;

/* Reports a usage error itself. */
typedef bool gpu_word_reader(const struct invocation *invocation, const char *word, void *context);

/* Reads each word of an option that takes a list. Lists add up when the option is repeated. */
bool gpu_read_lists(const struct invocation *invocation, const struct option_spec *spec,
		    gpu_word_reader *read_word, void *context);

/* Adds what --arch names. Reports a usage error itself. */
bool gpu_read_devices(const struct invocation *invocation, struct gpu_targets *devices);

/* From worst to best. */
enum kernel_match {
	MATCHES_NOTHING,
	MATCHES_PART,     /* with a `*` at each end, it would match */
	MATCHES_FUNCTION, /* it would match with --functions */
	MATCHES_KERNEL,
};

/* What --kernel selects. Start from `{.invocation = invocation}`. */
struct kernel_filter {
	const struct invocation *invocation;
	struct map matches; /* from the position of an option to its best `enum kernel_match` so far */
};

/* With no --kernel given, every symbol is wanted. */
bool kernel_filter_wants(struct kernel_filter *filter, const char *symbol);
/* Removes the kernels that are not wanted, and without --functions all device functions. */
void kernel_filter_apply(struct kernel_filter *filter, struct gpu_kernel_table *table);
/* The first --kernel that has matched nothing so far, or NULL, and how near it came. */
const char *kernel_filter_unmatched(const struct kernel_filter *filter, enum kernel_match *nearest);
void kernel_filter_deinit(struct kernel_filter *filter);
