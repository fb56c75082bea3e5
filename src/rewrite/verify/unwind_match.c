#include "rewrite/verify/unwind_match.h"

#include "base/memory.h"

#include <inttypes.h>

struct cached_unwinding {
	struct unwinding *unwinding;
	bool usable;
};

static void cache_init(struct unwinding_cache *cache, const struct binary *binary)
{
	*cache = (struct unwinding_cache){binary,
					  memory_zeroed(binary->table.fdes.count + 1, sizeof *cache->by_fde)};
}

static void cache_deinit(struct unwinding_cache *cache)
{
	for (size_t i = 0; i < cache->binary->table.fdes.count; i++) {
		if (cache->by_fde[i].unwinding)
			unwinding_deinit(cache->by_fde[i].unwinding);
		memory_free(cache->by_fde[i].unwinding);
	}
	memory_free(cache->by_fde);
}

void unwind_matcher_init(struct unwind_matcher *matcher, const struct verifier *verifier)
{
	*matcher = (struct unwind_matcher){0};
	cache_init(&matcher->old, verifier->old);
	cache_init(&matcher->new, verifier->new);
}

void unwind_matcher_deinit(struct unwind_matcher *matcher)
{
	cache_deinit(&matcher->old);
	cache_deinit(&matcher->new);
}

static struct unwind_state state_at(struct unwinding_cache *cache, const struct cfi_fde *likely,
				    uint64_t address)
{
	const struct cfi_table *table = &cache->binary->table;
	bool is_likely = likely && address >= likely->start && address < likely->end &&
			 (likely == vector_last(&table->fdes) || address < likely[1].start);
	const struct cfi_fde *fde = is_likely ? likely : cfi_table_find(table, address);

	if (!fde)
		return (struct unwind_state){0};

	struct cached_unwinding *cached = &cache->by_fde[fde - table->fdes.items];

	if (!cached->unwinding) {
		cached->unwinding = memory_zeroed(1, sizeof *cached->unwinding);
		cached->usable = unwinding_load(cached->unwinding, cache->binary, fde) &&
				 !cached->unwinding->timeline.may_read_pc;
	}
	if (!cached->usable)
		return (struct unwind_state){0};
	return (struct unwind_state){
		.fde = fde,
		.handlers = &cached->unwinding->handlers,
		.row = cfi_timeline_at(&cached->unwinding->timeline, address),
		.site = cfi_handlers_site_at(&cached->unwinding->handlers, address),
	};
}

struct unwind_state unwind_state_at(struct unwinding_cache *cache, uint64_t address)
{
	return state_at(cache, NULL, address);
}

static bool same_handler(const struct unwind_state *old, const struct unwind_state *new)
{
	if (!old->fde->lsda != !new->fde->lsda || !old->site != !new->site)
		return false;
	return !old->site || cfi_handlers_act_alike(old->handlers, old->site, new->handlers, new->site);
}

enum unwind_match unwind_match_at(struct unwind_matcher *matcher, uint64_t old_address, uint64_t new_address)
{
	struct unwind_state old = state_at(&matcher->old, matcher->equal_old.fde, old_address);
	struct unwind_state new = state_at(&matcher->new, matcher->equal_new.fde, new_address);

	if (!old.row || !new.row)
		return UNWIND_NO_ROW;
	if (memcmp(&old, &matcher->equal_old, sizeof old) == 0 &&
	    memcmp(&new, &matcher->equal_new, sizeof new) == 0)
		return UNWIND_SAME;
	if (!verifier_same_cie(cfi_fde_cie(&matcher->old.binary->table, old.fde),
			       cfi_fde_cie(&matcher->new.binary->table, new.fde)))
		return UNWIND_OTHER_CIE;
	if (old.row->ra_state != new.row->ra_state)
		return UNWIND_OTHER_SIGNING;
	if (!cfi_kept_row_equal(old.row, new.row))
		return UNWIND_OTHER_ROW;
	if (!same_handler(&old, &new))
		return UNWIND_OTHER_HANDLER;
	matcher->equal_old = old;
	matcher->equal_new = new;
	return UNWIND_SAME;
}

bool unwind_match_require(struct verifier *verifier, enum unwind_match match, uint64_t old_address,
			  uint64_t new_address)
{
	static const char *const complaints[] = {
		[UNWIND_NO_ROW] = "no sound unwind entry is shared with",
		[UNWIND_OTHER_CIE] = "the CIE (key, personality or first rules) is not that of",
		[UNWIND_OTHER_SIGNING] = "the return address's signing state is not that of",
		[UNWIND_OTHER_ROW] = "the unwind row is not that of",
		[UNWIND_OTHER_HANDLER] = "the landing pad or the caught types are not those of",
	};

	return match == UNWIND_SAME ||
	       verifier_fault(verifier, match == UNWIND_OTHER_HANDLER ? FAULT_LANDING_PAD : FAULT_UNWIND,
			      new_address, "%s the original at 0x%" PRIx64, complaints[match], old_address);
}
