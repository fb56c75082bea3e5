/*
 * Makes names from untrusted files safe to show. Control characters, characters that reorder text
 * and bytes that are not UTF-8 become \xNN, so the result is always one line of valid UTF-8.
 */
#pragma once

#include "base/util.h"

#include <stdio.h>

void text_write(FILE *stream, const char *text);
void text_write_span(FILE *stream, struct span text);

/* Escapes only the bytes that are not UTF-8, for formats that quote the rest themselves. Free it. */
char *text_to_utf8(struct span text);
/* Escapes as text_write() does. Free it. */
char *text_escape(const char *text);
#define HEX_DIGITS "0123456789abcdef"
/* Two lower-case digits a byte. Free it. */
char *text_hex(struct span bytes);
/* The same into twice as many bytes, with no terminator. */
void text_put_hex(char *restrict hex, struct span bytes);

static inline struct span text_span(const char *text)
{
	return (struct span){(const uint8_t *)text, strlen(text)};
}
