/* What the C, C++ and other runtimes promise about their functions. */
#pragma once

#include <stdbool.h>

/* Ask only about another file's function: where the code is at hand, it outranks its name. */
bool callee_name_never_returns(const char *name);
bool callee_name_returns_twice(const char *name);
