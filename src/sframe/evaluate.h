/* The value of a DWARF rule in a frame. Failures are left in stepper->status. */
#pragma once

#include "cfi/rows.h"
#include "sframe/step.h"

uint64_t sframe_evaluate_cfa(struct sframe_stepper *stepper, struct cfi_rule rule);
/* The caller's value of `reg`, which has this rule. */
uint64_t sframe_evaluate_register(struct sframe_stepper *stepper, struct cfi_rule rule, unsigned reg,
				  uint64_t cfa);
