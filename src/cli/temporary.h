/*
 * The one file that is being written. Where the system allows, it has no name until it is whole, so that
 * not even SIGKILL leaves it behind. Failures set errno.
 */
#pragma once

#include <stdbool.h>

/* Makes it in the folder of `final_path`. Gives its descriptor, or -1. */
int temporary_create(const char *final_path);
/* Call it after the last write, and before the descriptor is closed. */
bool temporary_give_name(int descriptor);
bool temporary_rename(const char *final_path);
/* Safe when there is none, and in a signal handler. */
void temporary_remove(void);
