/*
 * The rows of recently seen addresses. An address and its row share a single word, which lets threads
 * and signal handlers use the cache without a lock.
 *
 * Return addresses come again and again, but a signal rarely interrupts the same instruction twice. So a
 * second cache is keyed by the number of a block of code that has one row throughout.
 */
#pragma once

#include "sframe/rare_rows.h"
#include "sframe/row.h"
#include "sframe/trail.h"

#include <stdatomic.h>

enum {
	SFRAME_CACHE_BITS = 13,
	SFRAME_CACHE_WORD = 8, /* the unit of the offsets */
	SFRAME_CACHE_BLOCK = 16,
};

/* The rows that have no saved return address. */
enum sframe_cache_kind {
	SFRAME_CACHE_EMPTY,
	SFRAME_CACHE_LEAF, /* it is in the link register */
	SFRAME_CACHE_OUTERMOST,
	SFRAME_CACHE_TRAMPOLINE, /* the code returns from a signal handler */
};

/* Only the usual rows fit: a frame below 64 KiB, whose return address is in its upper 16 KiB. */
union sframe_cache_entry {
	uint64_t word;
	struct {
		uint64_t cfa_words : 13;
		uint64_t ra_words : 11; /* below the CFA */
		/* Below the return address; 0 if it is unchanged. If `ra_words` is 0, this is the kind. */
		uint64_t fp_words : 4;
		uint64_t cfa_from_fp : 1;
		uint64_t page : 35; /* with the entry's place, this gives the key */
	};
};

struct sframe_cache {
	_Atomic uint64_t words[1 << SFRAME_CACHE_BITS];
};

struct sframe_caches {
	struct sframe_cache addresses, blocks;
	struct sframe_rare_rows rare;
	struct sframe_trails trails;
};

static inline _Atomic uint64_t *sframe_cache_slot(struct sframe_cache *cache, uint64_t key)
{
	return &cache->words[(key ^ key >> SFRAME_CACHE_BITS) % ARRAY_LENGTH(cache->words)];
}

/* False if the entry is not that of `key`. */
static inline bool sframe_cache_find(struct sframe_cache *cache, uint64_t key,
				     union sframe_cache_entry *entry)
{
	entry->word = atomic_load_explicit(sframe_cache_slot(cache, key), memory_order_relaxed);
	return entry->page == key >> SFRAME_CACHE_BITS && entry->word;
}

/* A trampoline's row has no rules, and none says whether its return address is signed. */
static inline struct elfvet_sframe_row sframe_cache_expand(const struct sframe_abi *abi,
							   union sframe_cache_entry entry)
{
	struct sframe_rule cfa = {ELFVET_SFRAME_RULE_REGISTER, entry.cfa_from_fp ? abi->fp : abi->sp,
				  entry.cfa_words * SFRAME_CACHE_WORD};
	struct sframe_rule ra = {ELFVET_SFRAME_RULE_AT_CFA, 0, entry.ra_words * -SFRAME_CACHE_WORD};
	struct sframe_rule fp = {ELFVET_SFRAME_RULE_AT_CFA, 0,
				 ra.offset - entry.fp_words * SFRAME_CACHE_WORD};
	struct sframe_rule unchanged = {ELFVET_SFRAME_RULE_UNCHANGED, 0, 0};

	if (entry.ra_words)
		return sframe_row_of(cfa, ra, entry.fp_words ? fp : unchanged);
	if (entry.fp_words == SFRAME_CACHE_LEAF)
		return sframe_row_of(cfa, unchanged, unchanged);
	return sframe_outermost_row(entry.fp_words == SFRAME_CACHE_TRAMPOLINE);
}

/* Empty for a row that does not fit. */
static inline union sframe_cache_entry sframe_cache_pack(const struct sframe_abi *abi,
							 struct elfvet_sframe_row row)
{
	union sframe_cache_entry entry = {
		.cfa_words = row.cfa_offset / SFRAME_CACHE_WORD,
		.ra_words = row.ra_offset / -SFRAME_CACHE_WORD,
		.cfa_from_fp = row.cfa_register == abi->fp,
	};

	if (row.ra_rule == ELFVET_SFRAME_RULE_UNDEFINED)
		entry.fp_words = row.signal_frame ? SFRAME_CACHE_TRAMPOLINE : SFRAME_CACHE_OUTERMOST;
	else if (row.ra_rule == ELFVET_SFRAME_RULE_UNCHANGED)
		entry.fp_words = SFRAME_CACHE_LEAF;
	else if (row.fp_rule == ELFVET_SFRAME_RULE_AT_CFA)
		entry.fp_words = ((int64_t)row.ra_offset - row.fp_offset) / SFRAME_CACHE_WORD;

	struct elfvet_sframe_row kept = sframe_cache_expand(abi, entry);

	row.ra_signed = row.b_key = false;
	return sframe_row_equal(&kept, &row) ? entry : (union sframe_cache_entry){0};
}

/* Does nothing for an empty entry, and for a key that does not fit. */
static inline void sframe_cache_add(struct sframe_cache *cache, uint64_t key, union sframe_cache_entry entry)
{
	if (!entry.word)
		return;
	entry.page = key >> SFRAME_CACHE_BITS;
	if (entry.page == key >> SFRAME_CACHE_BITS)
		atomic_store_explicit(sframe_cache_slot(cache, key), entry.word, memory_order_relaxed);
}
