/* Puts a group into words. */
#include "causes/group.h"

#include "causes/mentions.h"
#include "causes/remedy.h"
#include "causes/sentences.h"

#include <inttypes.h>

enum {
	LONGEST_SECTION_NAME = 1024
};

struct writer {
	const struct group *group;
	const struct topic *topic;
	const struct audit *audit;
	struct arena *arena;
	enum language language;
	bool file_has_go;
	bool source_has_option;
	bool may_be_unnamed_object;
	struct cause cause;
};

/* That of most of the functions, and of nearly all whose language is known. */
static enum language main_language(const struct group *group)
{
	const uint64_t *count = group->by_language;
	uint64_t known = group->functions - MIN(count[LANGUAGE_UNKNOWN], group->functions);

	for (enum language language = LANGUAGE_UNKNOWN + 1; language < LANGUAGE_COUNT; language++)
		if (count[language] * 2 > group->functions && count[language] * 10 >= known * 9)
			return language;
	return LANGUAGE_UNKNOWN;
}

/* Else the cause only says where its code lies. */
static bool names_owner(const struct writer *writer)
{
	enum owner_kind owner = writer->group->owner;

	return writer->language || writer->group->source || owner == OWNER_LINKER ||
	       owner == OWNER_START_FILES || (owner == OWNER_COMPILER && writer->group->toolchain);
}
static bool rests_on_guess(const struct writer *writer)
{
	const struct group *group = writer->group;
	uint64_t guesses = 0;

	if (writer->may_be_unnamed_object)
		return true;
	for (enum clue clue = CLUE_FIRST_GUESS; clue < CLUE_COUNT; clue++)
		guesses += group->by_clue[clue];
	return names_owner(writer) &&
	       (guesses || (writer->language && group->by_language[writer->language] < group->functions));
}

static const char *spell_location(const struct writer *writer, uint64_t address, uint64_t offset)
{
	struct location location = image_locate(writer->audit->image, address);

	return arena_format(writer->arena, "%.*s%s0x%" PRIx64, LONGEST_SECTION_NAME,
			    location.section ? location.section : "", location.section ? "+" : "",
			    location.address + offset);
}

static const char *spell_language(enum language language)
{
	static const char *const names[LANGUAGE_COUNT] = {
		[LANGUAGE_C] = "C",
		[LANGUAGE_CXX] = "C++",
		[LANGUAGE_FORTRAN] = "Fortran",
		[LANGUAGE_ASSEMBLY] = "assembly",
		[LANGUAGE_RUST] = "Rust",
		[LANGUAGE_GO] = "Go",
	};

	return names[language];
}

static const char *name_place(const struct writer *writer)
{
	const struct group *group = writer->group;
	struct address_range range = group->ranges.count ? group->ranges.items[0] : (struct address_range){0};

	if (group->owner == OWNER_NEARLY_ALL && (group->subject->go_sites || writer->file_has_go))
		return "the code that is not Go";
	if (group->owner == OWNER_FILE || (group->owner == OWNER_NEARLY_ALL && group->subject->is_absent))
		return "the file";
	if (group->owner == OWNER_NEARLY_ALL)
		return "nearly all of the code";
	if (group->ranges.count > 1)
		return arena_format(writer->arena, "code in %zu places", group->ranges.count);
	return arena_format(writer->arena, "the code from %s to %s", spell_location(writer, range.start, 0),
			    spell_location(writer, range.start, range.end - range.start));
}

static const char *name_owner(const struct writer *writer)
{
	const struct cause *cause = &writer->cause;
	const char *language = spell_language(writer->language);
	enum owner_kind owner = writer->group->owner;

	if (cause->source && cause->is_guess)
		return arena_format(writer->arena, "code that is probably from %s", cause->source);
	if (cause->source)
		return writer->source_has_option ? arena_format(writer->arena, "part of %s", cause->source)
						 : cause->source;
	if (owner == OWNER_LINKER)
		return "the linker's code";
	if (owner == OWNER_START_FILES)
		return cause->is_guess ? "what is probably the toolchain's start-up code"
				       : "the toolchain's start-up code";
	if (owner == OWNER_COMPILER)
		return arena_format(writer->arena, "%scompiled code%s%s", cause->is_guess ? "probably " : "",
				    cause->toolchain ? " from " : "",
				    cause->toolchain ? cause->toolchain : "");
	if (owner == OWNER_LANGUAGE)
		return arena_format(writer->arena,
				    cause->is_guess ? "code that is probably %s" : "the %s code", language);
	if (!language)
		return name_place(writer);
	return arena_format(writer->arena, "%s, %s %s,", name_place(writer),
			    cause->is_guess ? "probably" : "written in", language);
}

static bool lacks_eh_frame(const struct writer *writer)
{
	return writer->group->owner == OWNER_NEARLY_ALL && writer->topic &&
	       writer->topic->sign == has_unwind_entry && writer->audit->object.unwind.fdes.count == 0 &&
	       !writer->group->source;
}

static const char *write_summary(const struct writer *writer)
{
	const struct topic *topic = writer->topic;
	const struct group *group = writer->group;

	if (writer->language == LANGUAGE_GO && topic && topic->go_has_none)
		return arena_format(writer->arena, "Go has no %s", topic->option);
	if (lacks_eh_frame(writer))
		return "the file has no .eh_frame, or an empty one";
	if (group->owner == OWNER_FILE && (!topic || (!group->source && !writer->language)))
		return group->rule->summary;
	if (!topic) {
		const char *owner = name_owner(writer);
		int length = (int)strlen(owner);

		return arena_format(writer->arena, "%s, in %.*s", group->rule->summary,
				    length - (owner[length - 1] == ','), owner);
	}
	return arena_format(writer->arena, "%s %s %s", name_owner(writer), topic->option ? "lacks" : "has",
			    topic->option ? topic->option : topic->fault);
}

static bool is_one_run(const struct group *group)
{
	return (group->owner == OWNER_RUN || group->owner == OWNER_SCATTERED) && group->ranges.count == 1;
}

static const char *explain_grouping(const struct writer *writer)
{
	const struct group *group = writer->group;
	bool has_sign = writer->topic && writer->topic->sign;

	if (group->owner == OWNER_NEARLY_ALL && !group->subject->is_absent && !lacks_eh_frame(writer))
		return "At most a tenth of the functions that need it have it.";
	if (is_one_run(group) && group->functions > 1)
		return has_sign ? "No function between these has it, and a linker keeps an object's code "
				  "together."
				: "The functions are neighbours, and a linker keeps an object's code "
				  "together.";
	if (group->owner == OWNER_SCATTERED && group->ranges.count > 1)
		return "These places are put together to keep the list short, and may have several owners.";
	return writer->source_has_option ? "Other functions from this source have it." : NULL;
}

static bool speaks_for_owner(const struct writer *writer, enum clue clue)
{
	if (!writer->group->by_clue[clue] || !names_owner(writer))
		return false;
	switch (clue) {
	case CLUE_NO_UNWIND_ENTRY:
		return writer->language == LANGUAGE_ASSEMBLY;
	case CLUE_RUST_LANDMARKS:
		return writer->language == LANGUAGE_RUST;
	case CLUE_STUBS:
		return writer->group->owner == OWNER_LINKER;
	case CLUE_START_FILE:
	case CLUE_RUN_BY_LOADER:
		return writer->group->owner == OWNER_START_FILES;
	default:
		return true;
	}
}

static const char *write_evidence(const struct writer *writer)
{
	static const char *const clues[CLUE_COUNT] = {
		[CLUE_GO_TABLE] = "Go's table of functions lists the code.",
		[CLUE_DEBUG_DATA] = "The debug data tells what the code was built from.",
		[CLUE_SYMBOL_TABLE] = "The symbol table names the source.",
		[CLUE_MANGLING] = "The mangled names show the language.",
		[CLUE_STAMP] = "The file has Go's build information.",
		[CLUE_RUST_LANDMARKS] = "Rust's panics and vtables are dense in this code.",
		[CLUE_NO_UNWIND_ENTRY] = "It has no unwind entry, unlike most of the file.",
		[CLUE_STUBS] = "It lies in the PLT.",
		[CLUE_START_FILE] = "The symbol table lists it under a start file such as crti.o.",
		[CLUE_RUN_BY_LOADER] = "It is short, and the loader runs it.",
		[CLUE_NEIGHBOURS] = "Some functions are placed only by their neighbours.",
	};
	const struct group *group = writer->group;
	struct sentences text = {.arena = writer->arena};

	sentences_add(&text, explain_grouping(writer));
	for (enum clue clue = 0; clue < CLUE_COUNT; clue++)
		if (speaks_for_owner(writer, clue))
			sentences_add(&text, clues[clue]);
	if (writer->may_be_unnamed_object)
		sentences_add(&text,
			      "This linker lists assembly that has no .file under the object before it.");
	if (!is_one_run(group) || group->source)
		return text.text;

	const char *mention =
		mention_find_text(writer->audit->image, &writer->audit->object, group->ranges.items[0]);

	if (mention)
		sentences_add(&text, arena_format(writer->arena, "The code uses the text \"%.*s\".",
						  (int)strcspn(mention, "\n"), mention));
	return text.text;
}

static void locate_ranges(struct writer *writer)
{
	const struct group *group = writer->group;
	struct cause *cause = &writer->cause;

	cause->range_count = group->ranges.count;
	cause->ranges = arena_new(writer->arena, struct cause_range, cause->range_count);
	for (size_t i = 0; i < cause->range_count; i++) {
		struct address_range range = group->ranges.items[i];
		struct location start = image_locate(writer->audit->image, range.start);

		start.section = start.section ? arena_string(writer->arena, start.section) : NULL;
		cause->ranges[i] = (struct cause_range){start, range.end - range.start};
	}
}

/* If a whole source lacks an option, no stray object is needed to explain it. */
static void weigh_source(struct writer *writer, struct origins *origins)
{
	const struct group *group = writer->group;
	bool has_sign = writer->topic && writer->topic->sign;

	if (group->owner == OWNER_SOURCE && writer->language && writer->language != LANGUAGE_ASSEMBLY)
		writer->source_has_option = source_has_option(group->subject, group->first, origins);
	writer->may_be_unnamed_object = group->by_clue[CLUE_SYMBOL_TABLE] && group->first &&
					(group->source || group->owner == OWNER_COMPILER) &&
					!origins->toolchains.linker_names_every_object &&
					(writer->source_has_option || !has_sign);
}

struct cause group_describe(const struct group *group, struct origins *origins)
{
	struct writer writer = {
		.group = group,
		.topic = group->subject->topic,
		.audit = origins->audit,
		.arena = origins->arena,
		.language = main_language(group),
		.file_has_go = origins->toolchains.go != NULL,
	};
	struct cause *cause = &writer.cause;

	weigh_source(&writer, origins);
	cause->check = checks[group->subject->check]->name;
	cause->language = language_name(writer.language);
	cause->toolchain = !group->toolchain && writer.language == LANGUAGE_RUST ? origins->toolchains.rustc
										 : group->toolchain;
	cause->source = group->source ? arena_string(writer.arena, group->source) : NULL;
	cause->is_guess = rests_on_guess(&writer);
	cause->functions = group->functions;
	cause->findings = group->findings;
	cause->summary = write_summary(&writer);
	cause->evidence = write_evidence(&writer);
	cause->remedy = remedy_for(group, writer.source_has_option, cause->is_guess, origins);
	if (lacks_eh_frame(&writer))
		cause->remedy = arena_format(writer.arena,
					     "%s Let no linker script, strip or objcopy remove .eh_frame.",
					     cause->remedy);
	locate_ranges(&writer);
	return writer.cause;
}
