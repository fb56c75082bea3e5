#include "gpu/fingerprint.h"

#include "base/map.h"

/* The limit that docs/gpu.md states: edges followed from all the kernels of one object. */
enum {
	MOST_STEPS = 250000000,
	LONGEST_NAME_HASHED = 4096,
};

struct gpu_node {
	uint64_t hash;
	size_t first_edge;
	size_t end_edge;
	uint64_t last_search;
};

static uint64_t hash_number(uint64_t seed, uint64_t number)
{
	return hash_bytes(seed, &number, sizeof number);
}

/* After a dot, compilers put numbers that differ from build to build. */
static uint64_t hash_name(uint64_t seed, const char *name)
{
	size_t length = strnlen(name, LONGEST_NAME_HASHED);
	const char *dot = memchr(name, '.', length);

	return hash_bytes(seed, name, dot ? (size_t)(dot - name) : length);
}

static uint64_t hash_body(const struct gpu_function *function, const struct gpu_references *references)
{
	const uint8_t *next = function->code.data;
	const uint8_t *end = next + gpu_function_unpadded_size(function);
	uint64_t hash = HASH_SEED;

	vector_for_each (reference, &references->by_address) {
		for (size_t i = 0; i < ARRAY_LENGTH(reference->distance) && reference->distance[i].size;
		     i++) {
			hash = hash_bytes(hash, next, reference->distance[i].data - next);
			next = reference->distance[i].data + reference->distance[i].size;
		}
	}
	return next < end ? hash_bytes(hash, next, end - next) : hash;
}

static size_t node_of_function(const struct gpu_fingerprints *prints, const struct gpu_function *function)
{
	return function - prints->links.functions->by_address.items;
}

/* Adds an edge to the first relocated slot from `start` on, if that lies within `size` bytes. */
static void link_to_slot(struct gpu_fingerprints *prints, uint64_t start, uint64_t size)
{
	const struct gpu_links *links = &prints->links;
	size_t index = sorted_count_below(SORTED(&links->relocations), start);

	if (index < links->relocations.count && links->relocations.items[index].slot - start < size)
		vector_push(&prints->edges, links->functions->by_address.count + index);
}

/* Adds an edge to the place, and hashes what it is rather than where. */
static uint64_t link_to(struct gpu_fingerprints *prints, uint64_t hash, struct gpu_place place)
{
	const struct gpu_function *function = gpu_function_at(prints->links.functions, place.address);
	const struct symbol *variable = gpu_variable_at(&prints->links, place.address);

	if (place.import)
		return hash_name(hash, place.import);
	if (function) {
		vector_push(&prints->edges, node_of_function(prints, function));
		return hash_number(hash_name(hash, function->name), place.address - function->address);
	}
	if (variable) {
		link_to_slot(prints, variable->address, variable->size);
		return hash_number(hash_name(hash, variable->name), place.address - variable->address);
	}
	link_to_slot(prints, place.address, 1);
	return hash_number(hash, 0);
}

static void add_function(struct gpu_fingerprints *prints, const struct gpu_function *function,
			 struct gpu_references *references)
{
	struct gpu_node node = {.first_edge = prints->edges.count};

	gpu_references_find(references, &prints->links, function);
	node.hash = hash_body(function, references);
	vector_for_each (reference, &references->by_address)
		node.hash = link_to(prints, node.hash, reference->target);
	node.end_edge = prints->edges.count;
	vector_push(&prints->nodes, node);
}

/* A slot leads to its target, and to the next of its table. A table without a symbol has no gaps. */
static void add_slot(struct gpu_fingerprints *prints, const struct gpu_relocation *relocation)
{
	const struct symbol *table = gpu_variable_at(&prints->links, relocation->slot);
	uint64_t offset = table ? relocation->slot - table->address : 0;
	struct gpu_node node = {.first_edge = prints->edges.count};

	node.hash = link_to(prints, hash_number(HASH_SEED, offset), relocation->target);
	if (table)
		link_to_slot(prints, relocation->slot + 1, table->size - offset - 1);
	else if (!gpu_variable_at(&prints->links, relocation->slot + sizeof(uint64_t)))
		link_to_slot(prints, relocation->slot + sizeof(uint64_t), 1);
	node.end_edge = prints->edges.count;
	vector_push(&prints->nodes, node);
}

void gpu_fingerprints_load(struct gpu_fingerprints *prints, const struct gpu_functions *functions)
{
	CLEANUP(gpu_references_deinit) struct gpu_references references = {0};

	*prints = (struct gpu_fingerprints){0};
	gpu_links_load(&prints->links, functions);
	vector_for_each (function, &functions->by_address)
		add_function(prints, function, &references);
	vector_for_each (relocation, &prints->links.relocations)
		add_slot(prints, relocation);
}

void gpu_fingerprints_deinit(struct gpu_fingerprints *prints)
{
	gpu_links_deinit(&prints->links);
	vector_deinit(&prints->nodes);
	vector_deinit(&prints->edges);
	vector_deinit(&prints->pending);
}

/* A sum, so that the order in which nodes lie in the file plays no part. */
static uint64_t sum_reachable(struct gpu_fingerprints *prints, size_t start)
{
	struct gpu_node *nodes = prints->nodes.items;
	uint64_t search = ++prints->searches;
	uint64_t sum = 0;

	nodes[start].last_search = search;
	vector_push(&prints->pending, start);
	while (prints->pending.count) {
		const struct gpu_node *node = &nodes[vector_pop(&prints->pending)];

		prints->steps += node->end_edge - node->first_edge;
		for (size_t i = node->first_edge; i < node->end_edge; i++) {
			size_t next = prints->edges.items[i];

			if (nodes[next].last_search == search)
				continue;
			nodes[next].last_search = search;
			sum += nodes[next].hash;
			vector_push(&prints->pending, next);
		}
	}
	return sum;
}

bool gpu_fingerprint_of(struct gpu_fingerprints *prints, const struct gpu_function *function,
			bool with_callees, struct gpu_fingerprint *print, struct error *error)
{
	size_t node = node_of_function(prints, function);

	*print = (struct gpu_fingerprint){
		.own = prints->nodes.items[node].hash,
		.callees = with_callees ? sum_reachable(prints, node) : 0,
	};
	return prints->steps <= MOST_STEPS ||
	       error_set(error, "its kernels lead to more than %d calls, which is the limit", MOST_STEPS);
}
