/* Every rule that a report can hold: those of the checks, then those of the gate. */
#pragma once

#include "checks/check.h"

extern const struct rule rule_low_coverage;
extern const struct rule rule_nothing_required_applies;
extern const struct rule rule_lost_protection;
extern const struct rule rule_unaudited;
extern const struct rule rule_vanished;

/* NULL after the last. */
const struct rule *rules_at(size_t index);
/* The position of the rule with this id, or -1. */
int rules_find(const char *id);
/* Whether an id such as "bti/absent" belongs to a check such as "bti", in any letter case. */
bool rule_is_of_check(const char *id, const char *check);
