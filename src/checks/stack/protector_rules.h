#pragma once

#include "checks/check.h"

extern const struct rule rule_unchecked_exit;
extern const struct rule rule_exposed_return_address;
extern const struct rule rule_unprotected_function;
extern const struct rule rule_protector_absent;
