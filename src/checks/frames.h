/* The frame analysis that the checks of one function share. */
#pragma once

#include "checks/context.h"
#include "program/frame/frame.h"

/* Solves it on first use. NULL for a function past the budget, which is then marked incomplete. */
const struct frame_analysis *audit_frames(struct function_audit *audit);

/* For `passes_at_a_glance`. */
bool audit_is_frameless(struct function_audit *audit);
