#include "causes/remedy.h"

#include "causes/sentences.h"

#define GO_HAS_NONE "Go has none, and no option adds it. Accept it with a waiver, or do not require it of Go."

#define LINKER_WROTE_IT "No compiler option changes this. Try another linker, or a later release."
#define START_FILES_ARE_PREBUILT                                                                             \
	"The start files come ready-made, so no option changes them. Link with a toolchain whose C library " \
	"and compiler runtime were built with it."

static uint64_t count_compiled(const struct group *group)
{
	const uint64_t *count = group->by_language;

	return count[LANGUAGE_C] + count[LANGUAGE_CXX] + count[LANGUAGE_FORTRAN];
}

static const char *blame_compiler(const struct group *group, bool is_sure, struct arena *arena)
{
	if (group->subject->topic->for_compiler)
		return group->subject->topic->for_compiler;
	if (!is_sure)
		return "If the code was compiled, this is a fault of the compiler: report it, and try "
		       "another release.";
	return arena_format(
		arena,
		"This is a fault of this compiler%s%s%s, unless the code has inline assembly or was "
		"rewritten after linking. Report it, and try another release.",
		group->toolchain ? " (" : "", group->toolchain ? group->toolchain : "",
		group->toolchain ? ")" : "");
}

static void mend_fault(struct sentences *text, const struct group *group, bool is_guess)
{
	const struct topic *topic = group->subject->topic;
	bool is_assembly = group->by_language[LANGUAGE_ASSEMBLY];
	bool is_unknown = group->by_language[LANGUAGE_UNKNOWN] && group->owner != OWNER_COMPILER;
	bool may_be_assembly = is_assembly || is_unknown || (is_guess && group->owner != OWNER_LANGUAGE);

	if (may_be_assembly)
		sentences_add(text, topic->for_assembly);
	if (!is_assembly || is_guess)
		sentences_add(text, blame_compiler(group, !may_be_assembly, text->arena));
}

static void add_option(struct sentences *text, const struct group *group, bool is_guess)
{
	const struct topic *topic = group->subject->topic;
	const uint64_t *count = group->by_language;
	bool is_whole_build = group->owner == OWNER_NEARLY_ALL;

	if (count[LANGUAGE_RUST])
		sentences_add(text, topic->for_rust);
	if (count[LANGUAGE_ASSEMBLY] && !is_whole_build)
		sentences_add(text, topic->for_assembly);
	if (count_compiled(group) || count[LANGUAGE_UNKNOWN] || (count[LANGUAGE_ASSEMBLY] && is_guess))
		sentences_add(text, topic->for_compiler);
	if (is_whole_build ? count[LANGUAGE_ASSEMBLY] > group->by_clue[CLUE_NO_UNWIND_ENTRY]
			   : !count[LANGUAGE_ASSEMBLY] && count[LANGUAGE_UNKNOWN])
		sentences_add(text, topic->for_assembly);
}

/* A rule about the whole file has advice of its own for C, which also tells how to find the object. */
static void mend_file(struct sentences *text, const struct group *group, const struct origins *origins)
{
	const struct topic *topic = group->subject->topic;

	if (group->by_language[LANGUAGE_ASSEMBLY] && topic->for_assembly) {
		sentences_add(text, topic->for_assembly);
		return;
	}
	if (!group->by_language[LANGUAGE_RUST])
		sentences_add(text, group->rule->remedy);
	if (group->by_language[LANGUAGE_RUST] || origins->rust.size)
		sentences_add(text, topic->for_rust);
}

const char *remedy_for(const struct group *group, bool source_has_option, bool is_guess,
		       const struct origins *origins)
{
	const struct topic *topic = group->subject->topic;
	struct sentences text = {.arena = origins->arena};

	if (!topic)
		return group->rule->remedy;
	if (group->owner == OWNER_LINKER) {
		sentences_add(&text, topic->for_linker ? topic->for_linker : LINKER_WROTE_IT);
	} else if (group->owner == OWNER_START_FILES) {
		sentences_add(&text, START_FILES_ARE_PREBUILT);
	} else if (topic->fault) {
		mend_fault(&text, group, is_guess);
	} else if (group->by_language[LANGUAGE_GO]) {
		sentences_add(&text, topic->go_has_none ? GO_HAS_NONE : topic->for_go);
	} else if (group->owner == OWNER_FILE) {
		mend_file(&text, group, origins);
	} else if (source_has_option) {
		sentences_add(&text, "Look for an attribute or a pragma that turns it off, or for assembly.");
		sentences_add(&text, topic->for_assembly);
	} else {
		add_option(&text, group, is_guess);
	}
	return text.text ? text.text : group->rule->remedy;
}
