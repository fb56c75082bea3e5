#include "cfi/text.h"

#include "cfi/expression.h"

enum {
	MOST_DIGITS = 20
};

static inline void put_digits(struct cfi_text *text, uint64_t value, unsigned base)
{
	size_t length = 1;

	for (uint64_t rest = value / base; rest; rest /= base)
		length++;
	vector_reserve(&text->chars, MOST_DIGITS);
	text->chars.count += length;
	for (char *digit = vector_last(&text->chars); length--; value /= base)
		*digit-- = "0123456789abcdef"[value % base];
}

size_t cfi_text_pad(struct cfi_text *text, size_t start, size_t width)
{
	size_t used = text->chars.count - start;
	size_t spaces = used < width ? width - used : 1;

	vector_reserve(&text->chars, spaces);
	memset(text->chars.items + text->chars.count, ' ', spaces);
	return text->chars.count += spaces;
}

void cfi_text_number(struct cfi_text *text, int64_t value)
{
	if (value < 0)
		cfi_text_put(text, "-");
	put_digits(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 10);
}

void cfi_text_offset(struct cfi_text *text, int64_t value)
{
	if (value >= 0)
		cfi_text_put(text, "+");
	cfi_text_number(text, value);
}

void cfi_text_hex(struct cfi_text *text, uint64_t value)
{
	cfi_text_put(text, "0x");
	put_digits(text, value, 16);
}

void cfi_text_register(struct cfi_text *text, uint64_t reg)
{
	const struct register_family *family = abi_find(text->target->machine)->registers;

	for (; family && family->prefix; family++) {
		if (reg < family->first || reg > family->last)
			continue;
		cfi_text_put(text, family->prefix);
		if (family->number >= 0)
			put_digits(text, reg - family->first + (uint64_t)family->number, 10);
		return;
	}
	cfi_text_put(text, "reg");
	put_digits(text, reg, 10);
}

static void put_operation(struct cfi_text *text, const struct cfi_operation *operation)
{
	cfi_text_put(text, operation->name);
	if (operation->has_register || operation->has_operand)
		cfi_text_put(text, " ");
	if (operation->has_register)
		cfi_text_register(text, operation->reg);
	if (operation->has_register && operation->has_operand)
		cfi_text_offset(text, operation->operand);
	else if (operation->has_operand)
		cfi_text_number(text, operation->operand);
}

void cfi_text_expression(struct cfi_text *text, struct span expression)
{
	struct cursor cursor = cursor_over(expression, text->target->big_endian);
	struct cfi_operation operation;
	size_t done = 0;

	while (cfi_expression_next(&cursor, text->target->pointer_size, &operation)) {
		cfi_text_put(text, done ? "; " : "");
		put_operation(text, &operation);
		done = cursor.offset;
	}
	if (cursor.failed)
		cfi_text_put(text, done ? "; bytes" : "bytes");
	for (; done < expression.size; done++) {
		cfi_text_put(text, " ");
		cfi_text_hex(text, expression.data[done]);
	}
}

static void put_braced_expression(struct cfi_text *text, const struct cfi_rule *rule)
{
	cfi_text_put(text, "{");
	cfi_text_expression(text, cfi_rule_expression(rule));
	cfi_text_put(text, "}");
}

void cfi_text_cfa(struct cfi_text *text, const struct cfi_rule *rule)
{
	if (rule->kind == CFI_RULE_REGISTER) {
		cfi_text_register(text, rule->reg);
		cfi_text_offset(text, rule->offset);
	} else if (rule->kind == CFI_RULE_VAL_EXPRESSION) {
		put_braced_expression(text, rule);
	} else {
		cfi_text_put(text, "undefined");
	}
}

void cfi_text_rule(struct cfi_text *text, const struct cfi_rule *rule)
{
	switch (rule->kind) {
	case CFI_RULE_OFFSET:
		cfi_text_put(text, "[cfa");
		cfi_text_offset(text, rule->offset);
		cfi_text_put(text, "]");
		break;
	case CFI_RULE_VAL_OFFSET:
		cfi_text_put(text, "cfa");
		cfi_text_offset(text, rule->offset);
		break;
	case CFI_RULE_REGISTER:
		cfi_text_register(text, rule->reg);
		break;
	case CFI_RULE_EXPRESSION:
		cfi_text_put(text, "[");
		put_braced_expression(text, rule);
		cfi_text_put(text, "]");
		break;
	case CFI_RULE_VAL_EXPRESSION:
		put_braced_expression(text, rule);
		break;
	case CFI_RULE_UNDEFINED:
		cfi_text_put(text, "undefined");
		break;
	default:
		cfi_text_put(text, "same");
	}
}

const char *cfi_text_take(struct cfi_text *text)
{
	vector_push(&text->chars, '\0');
	text->chars.count = 0;
	return text->chars.items;
}

void cfi_text_deinit(struct cfi_text *text)
{
	vector_deinit(&text->chars);
}

const char *cfi_ra_state_name(enum cfi_ra_state state)
{
	static const char *const names[] = {
		[CFI_RA_UNSIGNED] = "unsigned",
		[CFI_RA_SIGNED] = "signed",
		[CFI_RA_SIGNED_WITH_PC] = "signed-with-pc",
		[CFI_RA_COMPUTED] = "computed",
	};

	return names[state];
}
