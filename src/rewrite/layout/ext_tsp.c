#include "rewrite/layout/ext_tsp.h"

#include "base/memory.h"
#include "base/util.h"
#include "base/vector.h"

enum {
	FORWARD_DISTANCE = 1024,
	BACKWARD_DISTANCE = 640,
	MAX_CUT_CHAIN = 1024, /* nodes; scoring a cut takes time in proportion */
	MAX_LINKS =
		1 << 14, /* choosing a merge takes time in proportion; past this, chains stay as they are */
};

static const double NEAR_WEIGHT = 0.1;
static const double LEAST_GAIN = 1e-12;

typedef VECTOR(uint32_t) indices_t;

struct place {
	uint32_t chain;
	uint32_t position;
	uint64_t offset;
};

struct chain {
	indices_t nodes;
	indices_t edges; /* within it */
	indices_t links;
	uint64_t size;
	double count;
	double score;
};

/* A merge cuts the chain X into a head and a tail, and puts those and the chain Y in some order. */
enum part {
	HEAD,
	TAIL,
	OTHER,
	PART_COUNT,
};

static const enum part BETWEEN[PART_COUNT] = {HEAD, OTHER, TAIL};
static const enum part ROTATED_BEFORE[PART_COUNT] = {TAIL, HEAD, OTHER};
static const enum part ROTATED_AFTER[PART_COUNT] = {OTHER, TAIL, HEAD};

struct merge {
	double gain;
	uint32_t x, y;
	uint32_t cut; /* the length of the head */
	const enum part *parts;
};

/* The edges between two chains. It has none left once they are one. */
struct tsp_link {
	struct merge best;
	uint32_t chains[2];
	indices_t edges;
};

struct tsp_graph {
	const struct tsp_node *nodes;
	const struct tsp_edge *edges;
	uint32_t node_count;
	struct place *places;
	struct chain *chains;
	double *fall_counts; /* for each node, of its edge to the next in its chain */
	VECTOR(struct tsp_link) links;
};

static double edge_score(uint64_t source_end, uint64_t target, double count)
{
	double limit = target > source_end ? FORWARD_DISTANCE : BACKWARD_DISTANCE;
	double distance = (double)(target > source_end ? target - source_end : source_end - target);

	if (target == source_end)
		return count;
	return distance < limit ? NEAR_WEIGHT * count * (1 - distance / limit) : 0;
}

/* How far each part's nodes move. */
static void find_shifts(const struct tsp_graph *graph, const struct merge *merge, uint64_t *shifts)
{
	const struct chain *x = &graph->chains[merge->x];
	uint64_t head =
		merge->cut < x->nodes.count ? graph->places[x->nodes.items[merge->cut]].offset : x->size;
	uint64_t sizes[PART_COUNT] = {head, x->size - head, graph->chains[merge->y].size};
	uint64_t offset = 0;

	for (size_t i = 0; i < PART_COUNT; i++) {
		enum part part = merge->parts[i];

		shifts[part] = offset - (part == TAIL ? head : 0);
		offset += sizes[part];
	}
}

static uint64_t merged_offset(const struct tsp_graph *graph, const struct merge *merge,
			      const uint64_t *shifts, uint32_t node)
{
	const struct place *place = &graph->places[node];

	if (place->chain != merge->x)
		return place->offset + shifts[OTHER];
	return place->offset + shifts[place->position < merge->cut ? HEAD : TAIL];
}

static double merged_score(const struct tsp_graph *graph, const struct merge *merge, const uint64_t *shifts,
			   const indices_t *edges)
{
	double score = 0;

	vector_for_each (index, edges) {
		const struct tsp_edge *edge = &graph->edges[*index];
		uint64_t source = merged_offset(graph, merge, shifts, edge->from);

		score += edge_score(source + graph->nodes[edge->from].size,
				    merged_offset(graph, merge, shifts, edge->to), edge->count);
	}
	return score;
}

static void consider(const struct tsp_graph *graph, struct tsp_link *link, struct merge merge)
{
	const struct chain *x = &graph->chains[merge.x];
	uint32_t first_chain = graph->places[0].chain;
	uint64_t shifts[PART_COUNT];

	find_shifts(graph, &merge, shifts);
	if ((first_chain == merge.x || first_chain == merge.y) &&
	    merged_offset(graph, &merge, shifts, 0) != 0)
		return;
	merge.gain = merged_score(graph, &merge, shifts, &link->edges);
	if (merge.cut < x->nodes.count)
		merge.gain += merged_score(graph, &merge, shifts, &x->edges) - x->score;
	if (merge.gain > link->best.gain)
		link->best = merge;
}

/* The count of the edge that would fall through if the chain's end were put before its start. */
static double closing_count(const struct tsp_graph *graph, const struct chain *chain)
{
	vector_for_each (index, &chain->edges) {
		const struct tsp_edge *edge = &graph->edges[*index];

		if (edge->from == *vector_last(&chain->nodes) && edge->to == chain->nodes.items[0])
			return edge->count;
	}
	return 0;
}

/* Tries the cuts of X that let one of the link's edges fall through, unless they break a far hotter one. */
static void consider_cuts(const struct tsp_graph *graph, struct tsp_link *link, uint32_t x, uint32_t y)
{
	const indices_t *nodes = &graph->chains[x].nodes;
	const indices_t *others = &graph->chains[y].nodes;
	double total = 0;

	if (nodes->count == 1 || nodes->count > MAX_CUT_CHAIN)
		return;
	vector_for_each (index, &link->edges)
		total += graph->edges[*index].count;

	double closing = closing_count(graph, &graph->chains[x]);

	vector_for_each (index, &link->edges) {
		const struct tsp_edge *edge = &graph->edges[*index];
		bool enters_y = edge->to == others->items[0];
		uint32_t cut =
			enters_y ? graph->places[edge->from].position + 1 : graph->places[edge->to].position;

		if ((!enters_y && edge->from != *vector_last(others)) || cut == 0 || cut == nodes->count)
			continue;

		double loss = (1 - NEAR_WEIGHT) * graph->fall_counts[nodes->items[cut - 1]];

		if (total - loss > link->best.gain)
			consider(graph, link, (struct merge){0, x, y, cut, BETWEEN});
		if (total + closing - loss > link->best.gain)
			consider(graph, link,
				 (struct merge){0, x, y, cut, enters_y ? ROTATED_BEFORE : ROTATED_AFTER});
	}
}

static void evaluate(const struct tsp_graph *graph, struct tsp_link *link)
{
	link->best = (struct merge){0};
	for (size_t side = 0; side < 2 && link->edges.count; side++) {
		uint32_t x = link->chains[side];

		consider(graph, link,
			 (struct merge){0, x, link->chains[!side], graph->chains[x].nodes.count, BETWEEN});
	}
	for (size_t side = 0; side < 2 && link->edges.count; side++)
		consider_cuts(graph, link, link->chains[side], link->chains[!side]);
}

static void append_indices(indices_t *list, const indices_t *more, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		vector_push(list, more->items[i]);
}

static void move_indices(indices_t *list, indices_t *more)
{
	append_indices(list, more, 0, more->count);
	vector_deinit(more);
}

static void place_nodes(struct tsp_graph *graph, uint32_t index)
{
	struct chain *chain = &graph->chains[index];

	chain->size = 0;
	chain->count = chain->score = 0;
	for (uint32_t position = 0; position < chain->nodes.count; position++) {
		uint32_t node = chain->nodes.items[position];

		graph->places[node] = (struct place){index, position, chain->size};
		graph->fall_counts[node] = 0;
		chain->size += graph->nodes[node].size;
		chain->count += graph->nodes[node].count * graph->nodes[node].size;
	}
	vector_for_each (edge_index, &chain->edges) {
		const struct tsp_edge *edge = &graph->edges[*edge_index];
		uint64_t source_end = graph->places[edge->from].offset + graph->nodes[edge->from].size;

		chain->score += edge_score(source_end, graph->places[edge->to].offset, edge->count);
		if (source_end == graph->places[edge->to].offset)
			graph->fall_counts[edge->from] += edge->count;
	}
}

/* NULL if no edge joins the two chains. */
static struct tsp_link *find_link(const struct tsp_graph *graph, uint32_t one, uint32_t other)
{
	bool one_has_fewer = graph->chains[one].links.count < graph->chains[other].links.count;
	const indices_t *links = &graph->chains[one_has_fewer ? one : other].links;

	for (size_t i = 0; i < links->count; i++) {
		struct tsp_link *link = &graph->links.items[links->items[i]];

		if (link->edges.count && link->chains[0] + link->chains[1] == one + other)
			return link;
	}
	return NULL;
}

/* Adds an edge to its chain, or to the link between its two. */
static void attach_edge(struct tsp_graph *graph, uint32_t index)
{
	uint32_t from = graph->places[graph->edges[index].from].chain;
	uint32_t to = graph->places[graph->edges[index].to].chain;

	if (from == to) {
		vector_push(&graph->chains[from].edges, index);
		return;
	}

	struct tsp_link *link = find_link(graph, from, to);

	if (!link) {
		vector_push(&graph->chains[from].links, graph->links.count);
		vector_push(&graph->chains[to].links, graph->links.count);
		link = vector_add(&graph->links);
		*link = (struct tsp_link){.chains = {from, to}};
	}
	vector_push(&link->edges, index);
}

/* Hands a link of Y over to X, or joins it with the one that X has to the same chain. */
static void move_link(struct tsp_graph *graph, uint32_t index, uint32_t x, uint32_t y)
{
	struct tsp_link *link = &graph->links.items[index];
	uint32_t third = link->chains[0] + link->chains[1] - y;
	struct tsp_link *twin = third == x ? NULL : find_link(graph, x, third);

	link->best.gain = 0;
	if (third == x || twin) {
		move_indices(twin ? &twin->edges : &graph->chains[x].edges, &link->edges);
		return;
	}
	link->chains[0] = x;
	link->chains[1] = third;
	vector_push(&graph->chains[x].links, index);
}

static void apply(struct tsp_graph *graph, struct merge merge)
{
	struct chain *x = &graph->chains[merge.x];
	struct chain *y = &graph->chains[merge.y];
	indices_t nodes = {0};
	size_t live = 0;

	for (size_t i = 0; i < PART_COUNT; i++) {
		if (merge.parts[i] == OTHER)
			move_indices(&nodes, &y->nodes);
		else if (merge.parts[i] == HEAD)
			append_indices(&nodes, &x->nodes, 0, merge.cut);
		else
			append_indices(&nodes, &x->nodes, merge.cut, x->nodes.count);
	}
	vector_deinit(&x->nodes);
	x->nodes = nodes;
	move_indices(&x->edges, &y->edges);
	vector_for_each (index, &y->links)
		if (graph->links.items[*index].edges.count)
			move_link(graph, *index, merge.x, merge.y);
	vector_deinit(&y->links);
	place_nodes(graph, merge.x);

	vector_for_each (index, &x->links) {
		if (graph->links.items[*index].edges.count) {
			evaluate(graph, &graph->links.items[*index]);
			x->links.items[live++] = *index;
		}
	}
	x->links.count = live;
}

/* A node's only successor that has no other predecessor follows it from the start. */
static void form_first_chains(struct tsp_graph *graph, size_t edge_count)
{
	AUTO_FREE struct degree {
		uint32_t in, out;
		uint32_t next; /* 0 for none: the first node follows no other */
		bool follows;
	} *degrees = memory_zeroed(graph->node_count, sizeof *degrees);

	for (size_t i = 0; i < edge_count; i++) {
		degrees[graph->edges[i].from].out++;
		degrees[graph->edges[i].to].in++;
	}
	for (const struct tsp_edge *edge = graph->edges; edge_count--; edge++) {
		if (degrees[edge->from].out == 1 && degrees[edge->to].in == 1 && edge->to > edge->from) {
			degrees[edge->from].next = edge->to;
			degrees[edge->to].follows = true;
		}
	}
	for (uint32_t first = 0; first < graph->node_count; first++) {
		if (degrees[first].follows)
			continue;
		vector_push(&graph->chains[first].nodes, first);
		for (uint32_t node = degrees[first].next; node; node = degrees[node].next)
			vector_push(&graph->chains[first].nodes, node);
		place_nodes(graph, first);
	}
}

static void merge_chains(struct tsp_graph *graph)
{
	vector_for_each (link, &graph->links)
		evaluate(graph, link);
	for (;;) {
		struct merge best = {.gain = LEAST_GAIN};

		vector_for_each (link, &graph->links)
			if (link->best.gain > best.gain)
				best = link->best;
		if (!best.parts)
			return;
		apply(graph, best);
	}
}

static int compare_chains(const void *left_item, const void *right_item)
{
	const struct chain *left = left_item;
	const struct chain *right = right_item;

	if (!left->nodes.count || !right->nodes.count)
		return compare_u64(right->nodes.count, left->nodes.count);

	uint32_t left_first = left->nodes.items[0];
	uint32_t right_first = right->nodes.items[0];
	double density = right->count / (double)right->size - left->count / (double)left->size;

	if (left_first == 0 || right_first == 0 || density == 0)
		return compare_u64(left_first, right_first);
	return density > 0 ? 1 : -1;
}

void ext_tsp_order(const struct tsp_node *nodes, uint32_t node_count, const struct tsp_edge *edges,
		   size_t edge_count, uint32_t *order)
{
	AUTO_FREE struct place *places = memory_zeroed(node_count, sizeof *places);
	AUTO_FREE struct chain *chains = memory_zeroed(node_count, sizeof *chains);
	AUTO_FREE double *fall_counts = memory_zeroed(node_count, sizeof *fall_counts);
	struct tsp_graph graph = {nodes, edges, node_count, places, chains, fall_counts, {0}};

	form_first_chains(&graph, edge_count);
	for (uint32_t i = 0; i < edge_count; i++)
		attach_edge(&graph, i);
	for (uint32_t i = 0; i < node_count; i++)
		place_nodes(&graph, i);
	if (graph.links.count <= MAX_LINKS) {
		merge_chains(&graph);
		qsort(chains, node_count, sizeof *chains, compare_chains);
	}
	for (struct chain *chain = chains; chain < chains + node_count; chain++) {
		vector_for_each (node, &chain->nodes)
			*order++ = *node;
		vector_deinit(&chain->nodes);
		vector_deinit(&chain->edges);
		vector_deinit(&chain->links);
	}
	vector_for_each (link, &graph.links)
		vector_deinit(&link->edges);
	vector_deinit(&graph.links);
}
