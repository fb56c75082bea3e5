/* Which job owns a block, and how a thread leaves its job. For use inside this folder. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Lies right before each block that memory.h hands out. */
struct header {
	_Alignas(max_align_t) struct header *newer;
	struct header *older;
	struct job *owner; /* NULL outside all jobs */
	uint32_t padding;  /* between the start of the allocation and this header */
	bool is_hold;
};

/* AddressSanitizer is told that headers are out of bounds, so it still catches an index of -1. */
#define TOUCHES_HEADERS __attribute__((no_sanitize_address))

/* The thread's innermost job, or NULL. */
struct job *job_current(void);
/* Whether memory has run out in that job, on any thread. */
bool job_is_doomed(void);

/* Both do nothing for a block without an owner. */
void job_add_block(struct header *header);
void job_remove_block(const struct header *header);

/* Runs `work` as a part of `job`, beside other threads. Lack of memory ends the part, and dooms the job. */
void job_share(struct job *job, void (*work)(void *context), void *context);
