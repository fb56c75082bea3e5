#include "checks/context.h"

static struct finding *add_finding(struct audit_log *log, const struct rule *rule, uint64_t address,
				   uint64_t function_address)
{
	vector_push(&log->findings, (struct finding){
					    .address = address,
					    .rule = rule,
					    .severity = rule->severity,
					    .message = rule->summary,
					    .function_address = function_address,
				    });
	return vector_last(&log->findings);
}

struct finding *audit_report(struct function_audit *audit, const struct rule *rule, uint64_t address)
{
	return add_finding(audit->log, rule, address, audit->function->address);
}

struct finding *audit_report_in_file(struct audit *audit, const struct rule *rule, uint64_t address,
				     uint64_t function_address)
{
	return add_finding(&audit->log, rule, address, function_address);
}

/* Most texts are constant, and a file without a protection has very many of them. */
static const char *format_text(struct audit_log *log, const char *format, va_list arguments)
{
	return strchr(format, '%') ? arena_vformat(&log->arena, format, arguments) : format;
}

void audit_describe(struct audit_log *log, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vector_last(&log->findings)->message = format_text(log, format, arguments);
	va_end(arguments);
}

void audit_add_witness(struct audit_log *log, uint64_t address, const char *format, ...)
{
	struct finding *finding = vector_last(&log->findings);
	struct witness *witnesses = arena_new(&log->arena, struct witness, finding->witness_count + 1);
	va_list arguments;

	for (size_t i = 0; i < finding->witness_count; i++)
		witnesses[i] = finding->witnesses[i];
	va_start(arguments, format);
	witnesses[finding->witness_count++] = (struct witness){address, format_text(log, format, arguments)};
	va_end(arguments);
	finding->witnesses = witnesses;
}

void audit_skip(struct function_audit *audit, const struct insn *insn, const char *reason)
{
	vector_push(&audit->log->skips, (struct skip){{insn->address, insn_end(insn), reason},
						      audit->function->address,
						      1U << audit->check,
						      false});
}

void audit_skip_in_file(struct audit *audit, uint64_t address, const char *reason)
{
	struct hole hole = {address, address + code_outline(&audit->object.code, address).length, reason};

	vector_push(&audit->log.skips,
		    (struct skip){hole, exploration_function_at(&audit->exploration, address),
				  1U << audit->check, false});
}

void audit_retract(struct audit *audit, bool (*is_in_doubt)(const struct audit *, const struct finding *),
		   const char *reason)
{
	size_t kept = 0;

	vector_for_each (finding, &audit->log.findings) {
		if (is_in_doubt(audit, finding))
			audit_skip_in_file(audit, finding->address, reason);
		else
			audit->log.findings.items[kept++] = *finding;
	}
	audit->log.findings.count = kept;
}

void audit_observe(struct function_audit *audit, uint32_t facts)
{
	audit->log->observed[audit->check] |= facts;
}

void audit_remember(struct function_audit *audit, unsigned kind, uint64_t key, uint64_t address)
{
	vector_push(&audit->log->memos, (struct memo){key, address, audit->function->address,
						      (uint8_t)audit->check, (uint8_t)kind});
}

static int compare_subjects(const void *left_item, const void *right_item)
{
	const struct memo *left = left_item;
	const struct memo *right = right_item;

	if (left->key != right->key)
		return compare_u64(left->key, right->key);
	return left->check != right->check ? left->check - right->check : left->kind - right->kind;
}

int memo_compare(const void *left_item, const void *right_item)
{
	const struct memo *left = left_item;
	const struct memo *right = right_item;
	int order = compare_subjects(left, right);

	return order ? order : compare_u64(left->function, right->function);
}

bool audit_recalls(const struct audit *audit, unsigned kind, uint64_t key)
{
	const struct memo wanted = {.key = key, .check = (uint8_t)audit->check, .kind = (uint8_t)kind};

	return audit->log.memos.count && bsearch(&wanted, audit->log.memos.items, audit->log.memos.count,
						 sizeof wanted, compare_subjects);
}

const struct frame_analysis *audit_frames(struct function_audit *audit)
{
	if (!audit->tried_frames)
		audit->frames = frame_analyse(audit->function, frame_at_call(audit->machine, audit->scratch));
	audit->tried_frames = true;
	return audit->frames;
}

static enum frame_use find_frame_use(const struct function *function, const struct machine *machine)
{
	regset stack_pointer = regset_of(machine->stack_pointer);
	regset written = 0;
	bool returns_plainly = true;

	for (const struct insn *insn = function->insns; insn < function->insns + function->insn_count;
	     insn++) {
		if (insn->flow == FLOW_RETURN)
			returns_plainly &= insn->target_reg == machine->link_register;
		else if ((insn->reads | insn->writes) & stack_pointer)
			return FRAME_USE_STACK;
		else
			written |= insn->writes;
	}
	return returns_plainly && !(written & (machine->callee_saved | regset_of(machine->link_register)))
		       ? FRAME_USE_NOTHING
		       : FRAME_USE_REGISTERS;
}

static enum frame_use frame_use_of(struct function_audit *audit)
{
	if (audit->frame_use == FRAME_USE_UNSEEN)
		audit->frame_use = audit->function->calls.count
					   ? FRAME_USE_STACK
					   : find_frame_use(audit->function, audit->machine);
	return audit->frame_use;
}

bool audit_is_frameless(struct function_audit *audit)
{
	return frame_use_of(audit) != FRAME_USE_STACK;
}

bool audit_keeps_entry_frame(struct function_audit *audit)
{
	return frame_use_of(audit) == FRAME_USE_NOTHING;
}
