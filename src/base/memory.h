/*
 * Allocation that never returns NULL, and that is undone when memory runs out.
 *
 * Work runs as a job, under memory_guard(). The job owns all that is allocated in it, also by the
 * workers of parallel_for(). When memory runs out the job is abandoned and all that it still owns is
 * freed, so the code inside needs no care for that case. What a finished job leaves allocated passes to
 * the job around it, if there is one.
 *
 * - These blocks are not malloc()'s. Never mix them with free(), or with what libc allocates.
 * - What another library hands out needs a memory_hold().
 * - A function that another library calls back must not allocate, except by memory_try_resize():
 *   abandoning the job would jump over that library's frames.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

/*
 * Runs `work` as a job. Returns false if it was abandoned. Every pointer that the job stored is stale
 * then, so let it build its result apart from what must outlive a failure.
 */
bool memory_guard(void (*work)(void *context), void *context);

/* Abandons the job; for a NULL from another library's allocator. */
_Noreturn void memory_exhausted(void);
/* Abandons the job if errno is ENOMEM. Clear errno before the call whose failure is in question. */
void memory_check_errno(void);

/* For a callback: dooms the job, but returns. It ends at its next allocation or memory_check(). */
void memory_exhausted_later(void);
void memory_check(void);

/* All results are released with memory_free(). */
void *memory_zeroed(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
/* Uninitialised, and not to be resized. `alignment` is a power of two, up to a page. */
void *memory_aligned(size_t alignment, size_t size) __attribute__((malloc, returns_nonnull));
void *memory_copy(const void *memory, size_t size) __attribute__((malloc, returns_nonnull));
char *memory_string(const char *text) __attribute__((malloc, returns_nonnull));
char *memory_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *memory_vformat(const char *format, va_list arguments) __attribute__((returns_nonnull));
/* Gives NULL and leaves `memory` as it was, where memory_resize() would abandon the job. */
void *memory_try_resize(void *memory, size_t size);
void memory_free(void *memory);

/*
 * Has `release(resource)` called once: by memory_free() of the hold, or when the job is abandoned. Then
 * the newest hold goes first and the blocks go last, so `resource` may lie in a block, but not on the
 * stack. A NULL resource gives a NULL hold.
 */
struct hold *memory_hold(void *resource, void (*release)(void *resource));

/* Declares a pointer that is freed at the end of its scope: `AUTO_FREE char *name = ...`. */
#define AUTO_FREE __attribute__((cleanup(memory_free_variable)))
void memory_free_variable(void *variable);
