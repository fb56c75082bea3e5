#include "rewrite/profile/carry.h"

#include "base/map.h"
#include "base/sorted.h"

struct carrier {
	const struct binary *subject;
	struct foreign_profile *foreign;
	struct profile result;
	double weight, weight_carried;
	double *inflows; /* for each of the exits, once they are carried */
};

static uint64_t new_address(const struct carrier *carrier, uint64_t old)
{
	const struct shaped_function *function = shapes_at(&carrier->foreign->shapes, old);

	return function && function->twin ? function->twin->start + (old - function->start) : PROFILE_OUTSIDE;
}

/* Only what was counted in some function could have been carried. */
static void weigh(struct carrier *carrier, uint64_t old, double count)
{
	const struct shaped_function *function = shapes_at(&carrier->foreign->shapes, old);

	carrier->weight += function ? count : 0;
	carrier->weight_carried += function && function->twin ? count : 0;
}

static void add_record(struct profile_records *records, uint64_t from, uint64_t to, double count)
{
	if (count > 0 && (from != PROFILE_OUTSIDE || to != PROFILE_OUTSIDE))
		vector_push(&records->list, (struct profile_record){from, to, count});
}

/* A direct branch goes where the subject's instruction says, since its callee may have changed. */
static uint64_t destination(const struct carrier *carrier, uint64_t from, uint64_t otherwise)
{
	struct insn insn;

	binary_decode(carrier->subject, from, &insn);
	if (!flow_is_direct(insn.flow))
		return otherwise;
	return binary_code_at(carrier->subject, insn_target(&insn)).size ? insn_target(&insn)
									 : PROFILE_OUTSIDE;
}

static void carry_records(struct carrier *carrier)
{
	const struct profile *old = &carrier->foreign->records;

	vector_for_each (branch, &old->branches.list) {
		uint64_t from = new_address(carrier, branch->from);

		weigh(carrier, branch->from, branch->count);
		add_record(&carrier->result.branches, from,
			   destination(carrier, from, new_address(carrier, branch->to)), branch->count);
	}
	vector_for_each (run, &old->runs.list) {
		uint64_t from = new_address(carrier, run->from);

		if (from != PROFILE_OUTSIDE)
			add_record(&carrier->result.runs, from, from + (run->to - run->from), run->count);
	}
	vector_for_each (sample, &old->samples.list) {
		uint64_t address = new_address(carrier, sample->from);

		weigh(carrier, sample->from, sample->count);
		add_record(&carrier->result.samples, address, address, sample->count);
	}
}

static void move_exits(struct carrier *carrier)
{
	struct foreign_profile *foreign = carrier->foreign;
	size_t kept = 0;

	vector_for_each (exits, &foreign->exits) {
		struct block_exits moved = *exits;

		weigh(carrier, exits->start, MAX(exits->runs, exits->taken));
		moved.start = new_address(carrier, exits->start);
		moved.last = new_address(carrier, exits->last);
		if (moved.start <= moved.last && moved.last != PROFILE_OUTSIDE)
			foreign->exits.items[kept++] = moved;
	}
	foreign->exits.count = kept;
	sorted_sort(SORTED(&foreign->exits));
}

static void add_inflow(struct carrier *carrier, uint64_t address, double count)
{
	const struct block_exits *exits = sorted_find(SORTED(&carrier->foreign->exits), address);

	if (exits)
		carrier->inflows[exits - carrier->foreign->exits.items] += count;
}

static void add_branch(struct carrier *carrier, const struct block_exits *exits, double count)
{
	uint64_t target = count > 0 ? destination(carrier, exits->last, PROFILE_OUTSIDE) : PROFILE_OUTSIDE;

	add_record(&carrier->result.runs, exits->start, exits->last, count);
	if (target != PROFILE_OUTSIDE) {
		add_record(&carrier->result.branches, exits->last, target, count);
		add_inflow(carrier, target, count);
	}
}

/* For the runs that take no conditional branch. */
static void add_other_exit(struct carrier *carrier, const struct block_exits *exits)
{
	double count = exits->runs - exits->taken;
	struct insn last;

	if (count <= 0)
		return;
	binary_decode(carrier->subject, exits->last, &last);
	if (last.flow == FLOW_NEXT || last.flow == FLOW_BRANCH) {
		add_record(&carrier->result.runs, exits->start, insn_end(&last), count);
		add_inflow(carrier, insn_end(&last), count);
	} else {
		add_branch(carrier, exits, count);
	}
}

/* What ran in a block and did not come by a known edge came by a return, a pointer or a table. */
static void carry_exits(struct carrier *carrier)
{
	move_exits(carrier);

	const struct block_exits *first = carrier->foreign->exits.items;
	AUTO_FREE double *inflows = memory_zeroed(carrier->foreign->exits.count + 1, sizeof *inflows);

	carrier->inflows = inflows;
	vector_for_each (branch, &carrier->result.branches.list)
		add_inflow(carrier, branch->to, branch->count);
	vector_for_each (run, &carrier->result.runs.list)
		add_inflow(carrier, run->to, run->from < run->to ? run->count : 0);
	vector_for_each (exits, &carrier->foreign->exits) {
		add_branch(carrier, exits, exits->taken);
		add_other_exit(carrier, exits);
	}
	vector_for_each (exits, &carrier->foreign->exits) {
		if (!exits->is_counted) {
			exits->runs = inflows[exits - first];
			add_other_exit(carrier, exits);
		}
	}
	vector_for_each (exits, &carrier->foreign->exits)
		add_record(&carrier->result.branches, PROFILE_OUTSIDE, exits->start,
			   exits->runs - inflows[exits - first]);
	carrier->inflows = NULL;
}

void carry_over(struct profile *profile, struct foreign_profile *foreign, const struct binary *subject,
		struct build_shapes *shapes)
{
	struct carrier carrier = {
		.subject = subject, .foreign = foreign, .result.format = foreign->records.format};
	struct profile *result = &carrier.result;
	bool is_same_build = shapes_pair(&foreign->shapes, shapes);

	carry_records(&carrier);
	carry_exits(&carrier);
	result->weight = foreign->records.weight;
	vector_for_each (branch, &result->branches.list)
		result->weight += branch->to == PROFILE_OUTSIDE ? 0 : branch->count;
	vector_for_each (sample, &result->samples.list)
		result->weight += sample->count;
	if (!is_same_build) {
		result->weight_of_older_builds = carrier.weight;
		result->weight_carried_over = carrier.weight_carried;
	}
	profile_add(profile, result);
	profile_deinit(result);
}

void foreign_profile_deinit(struct foreign_profile *foreign)
{
	shapes_deinit(&foreign->shapes);
	profile_deinit(&foreign->records);
	vector_deinit(&foreign->exits);
}
