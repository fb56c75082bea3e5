/*
 * The memory that a thread's last walk read. By the next sample it has left the CPU's caches, and a walk
 * would wait for one word after the other. But stacks change little, so the next walk asks for it all at
 * once.
 *
 * A trail is only prefetched. It may be stale, or another thread's, and no result depends on it.
 */
#pragma once

#include "base/util.h"

#include <stdatomic.h>

enum {
	SFRAME_TRAIL_FRAMES = 128,
	SFRAME_TRAIL_BITS = 5, /* threads share this many trails, as a power of two */
};

struct sframe_trail {
	atomic_size_t depth;
	struct {
		_Atomic uintptr_t stack_word, cache_word;
	} frames[SFRAME_TRAIL_FRAMES];
};

struct sframe_trails {
	struct sframe_trail by_thread[1 << SFRAME_TRAIL_BITS];
};

static inline struct sframe_trail *sframe_trail_of(struct sframe_trails *trails, uint64_t stack_top)
{
	return &trails->by_thread[stack_top * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SFRAME_TRAIL_BITS)];
}

static inline void sframe_trail_prefetch(struct sframe_trail *trail)
{
	size_t depth = atomic_load_explicit(&trail->depth, memory_order_relaxed);

	for (size_t i = 0; i < depth; i++) {
		__builtin_prefetch(
			(void *)atomic_load_explicit(&trail->frames[i].stack_word, memory_order_relaxed));
		__builtin_prefetch(
			(void *)atomic_load_explicit(&trail->frames[i].cache_word, memory_order_relaxed));
	}
}

/* Frames are noted from the innermost on, so the last one sets the depth. */
static inline void sframe_trail_note(struct sframe_trail *trail, size_t frame, uintptr_t stack_word,
				     uintptr_t cache_word)
{
	if (frame >= SFRAME_TRAIL_FRAMES)
		return;
	atomic_store_explicit(&trail->frames[frame].stack_word, stack_word, memory_order_relaxed);
	atomic_store_explicit(&trail->frames[frame].cache_word, cache_word, memory_order_relaxed);
	atomic_store_explicit(&trail->depth, frame + 1, memory_order_relaxed);
}
