/*
 * Reads this process's memory for one walk, at addresses that may be wild. All of it is signal-safe.
 *
 * The live part of the thread's own stack is read directly. Anything else takes a system call.
 */
#pragma once

#include "base/util.h"

enum {
	SFRAME_PAGE = 4096 /* the smallest of any machine */
};

struct sframe_reader {
	/* A word that starts in this range is known to be readable. */
	uint64_t start;
	uint64_t size;
	/* The walk is on a coroutine's stack or a signal stack, whose bounds are not known. */
	bool is_on_other_stack;
	uint64_t tested_page;
};

/* `sp` is where the walk begins. */
void sframe_reader_init(struct sframe_reader *reader, uint64_t sp);

static inline bool sframe_reader_knows(const struct sframe_reader *reader, uint64_t address)
{
	return address - reader->start < reader->size;
}

/* A wrong row may point between the variables of a frame, or at another thread's: sanitizers would object. */
__attribute__((no_sanitize("address", "thread"))) static inline uint64_t sframe_known_word(uint64_t address)
{
	typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));

	return *(const unaligned_word *)address;
}

/* An elfvet_sframe_read_fn, for words of a stack. */
bool sframe_read_word(void *reader, uint64_t address, uint64_t *value);

/* For memory that another thread may unmap at any time. `size` is at most a page. */
bool sframe_read_anywhere(struct sframe_reader *reader, uint64_t address, void *bytes, size_t size);
