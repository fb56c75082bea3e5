/* Paths on disk. */
#pragma once

/* realpath(), for memory_free(). NULL, with errno set, if the path leads nowhere. */
char *path_resolve(const char *path);
