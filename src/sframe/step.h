/* From a frame to its caller's. */
#pragma once

#include "sframe/row.h"

struct sframe_stepper {
	const struct sframe_abi *abi;
	struct elfvet_sframe_frame *frame;
	struct elfvet_sframe_registers *registers; /* or NULL */
	bool restores_registers; /* otherwise a step forgets them, and SFrame comes before .eh_frame */
	elfvet_sframe_read_fn *read;
	void *context;
	int status; /* of the first failure in this step */
};

static inline void sframe_stepper_fail(struct sframe_stepper *stepper, int status)
{
	if (!stepper->status)
		stepper->status = status;
}

uint64_t sframe_register_value(struct sframe_stepper *stepper, unsigned reg);
uint64_t sframe_load(struct sframe_stepper *stepper, uint64_t address);

/* As elfvet_sframe_step(), with the frame's row at hand. */
int sframe_step_by_row(struct sframe_stepper *stepper, const struct elfvet_sframe_row *row);
int sframe_step_by_dwarf(struct sframe_stepper *stepper, const struct eh_frame_row *row);

/* What a step has found out about the frame's row. */
struct sframe_used_row {
	/* If SFrame cannot express it, or registers are restored by .eh_frame, only `signal_frame` is set. */
	struct elfvet_sframe_row row;
	bool is_uniform; /* `row` holds for the whole range of `dwarf` */
	bool has_dwarf;
	struct eh_frame_row dwarf;
};

static inline void sframe_used_row_init(struct sframe_used_row *used)
{
	memset(used, 0, offsetof(struct sframe_used_row, dwarf));
}

/* As elfvet_sframe_step(). It fills in `used` even if it fails. */
int sframe_step(struct sframe_stepper *stepper, const struct elfvet_sframe *table,
		struct sframe_used_row *used);
