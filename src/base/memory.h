/*
 * Allocation that never returns NULL.
 *
 * When memory runs out, control leaves through the innermost memory_guard() of the thread. Every
 * entry to the library, every worker thread and the program's main() run under one. What the
 * abandoned frames held is lost, unless it hangs off an object that the guard's caller frees.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/* Runs `work`. Returns false if it was cut short for lack of memory. */
bool memory_guard(void (*work)(void *context), void *context);

/* Leaves through the guard; for a NULL from another library's allocator. */
_Noreturn void memory_exhausted(void);

/* All results are released with memory_free(). */
void *memory_zeroed(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_copy(const void *memory, size_t size) __attribute__((malloc, returns_nonnull));
char *memory_string(const char *text) __attribute__((malloc, returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));
void memory_free(void *memory);

/* Declares a pointer that is freed at the end of its scope: `AUTO_FREE char *name = ...`. */
#define AUTO_FREE __attribute__((cleanup(memory_free_variable)))
void memory_free_variable(void *variable);
