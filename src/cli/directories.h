/* A directory that is named must hold something to work on, like any other operand. */
#pragma once

#include "base/error.h"
#include "report/audit/path.h"

bool is_directory(const char *path);
/* Like `mkdir -p`. */
bool directory_make(const char *path, struct error *error);
/* Leaves out a directory that an earlier one holds under another name, as its files are not read twice. */
void directories_find(char *const *paths, size_t count, string_list *directories);
/* Removes those that `path` lies in, so that the barren ones are left at the end. */
void directories_drop_holders(string_list *directories, const char *path);
