#include "report/terminal.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <setjmp.h>

#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Fedora and RHEL */
#endif

/* Substitutions let a short symbol expand exponentially; past this it is shown as stored. */
enum {
	LONGEST_DEMANGLED_NAME = 16 * 1024
};

const struct palette *palette_get(bool colored)
{
	static const struct palette plain = {"", "", "", "", "", "", ""};
	static const struct palette ansi = {
		.bold = "\033[1m",
		.dim = "\033[2m",
		.error = "\033[1;31m",
		.warning = "\033[1;35m",
		.note = "\033[1;36m",
		.good = "\033[32m",
		.reset = "\033[0m",
	};

	return colored ? &ansi : &plain;
}

struct demangled {
	char text[LONGEST_DEMANGLED_NAME];
	size_t length;
	jmp_buf too_long;
};

static void append_piece(const char *piece, size_t length, void *context)
{
	struct demangled *name = context;

	if (length >= sizeof name->text - name->length)
		longjmp(name->too_long, 1);
	memcpy(name->text + name->length, piece, length);
	name->length += length;
	name->text[name->length] = '\0';
}

static bool demangle_into(struct demangled *name, const char *symbol)
{
	const int options = DMGL_PARAMS | DMGL_ANSI;

	if (setjmp(name->too_long))
		return false;
	/* Rust's older scheme is also valid C++, so it is tried first. */
	name->length = 0;
	if (rust_demangle_callback(symbol, options, append_piece, name))
		return name->length > 0;
	name->length = 0;
	return cplus_demangle_v3_callback(symbol, options, append_piece, name) && name->length > 0;
}

char *demangle_if_mangled(const char *symbol)
{
	struct demangled name;

	return demangle_into(&name, symbol) ? memory_string(name.text) : NULL;
}

char *demangle(const char *symbol)
{
	char *name = demangle_if_mangled(symbol);

	return name ? name : memory_string(symbol);
}

void terminal_write_symbol(FILE *stream, const char *symbol)
{
	AUTO_FREE char *name = demangle(symbol);

	text_write(stream, name);
}

void terminal_write_location(FILE *stream, struct location location)
{
	if (location.section) {
		text_write(stream, location.section);
		fputc('+', stream);
	}
	fprintf(stream, "0x%" PRIx64, location.address);
}
