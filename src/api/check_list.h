/* Lists of checks as users write them, for the library and the command line alike. */
#pragma once

#include "base/error.h"
#include "checks/check.h"

/*
 * Adds the checks of a list such as "pac-ret,bti" to `set`. A list that names none is an error, as
 * that is what an unset shell variable gives.
 */
bool check_list_parse(const char *list, check_set *set, struct error *error);
/* The same, and the list may have the word "all". */
bool check_list_parse_required(const char *list, check_set *set, struct error *error);
