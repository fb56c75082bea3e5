/* A short text that grows a sentence at a time. */
#pragma once

#include "base/arena.h"

struct sentences {
	struct arena *arena;
	const char *text; /* NULL until there is one */
};

/* NULL adds nothing. The sentence must last as long as the arena. */
static inline void sentences_add(struct sentences *sentences, const char *sentence)
{
	if (sentence && sentences->text)
		sentences->text = arena_format(sentences->arena, "%s %s", sentences->text, sentence);
	else if (sentence)
		sentences->text = sentence;
}
