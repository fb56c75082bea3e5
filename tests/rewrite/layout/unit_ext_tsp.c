#include "rewrite/layout/ext_tsp.h"
#include "support/unit.h"

enum {
	NODES = 7,
	EDGES = 2 * NODES,
};

static double falling_count(const struct tsp_edge *edges, size_t edge_count, const uint32_t *order)
{
	double count = 0;

	for (size_t position = 0; position + 1 < NODES; position++)
		for (size_t i = 0; i < edge_count; i++)
			if (edges[i].from == order[position] && edges[i].to == order[position + 1])
				count += edges[i].count;
	return count;
}

/* Tries every order of the nodes from `fixed` on. */
static double best_falling_count(const struct tsp_edge *edges, uint32_t *order, size_t fixed)
{
	double best = fixed == NODES ? falling_count(edges, EDGES, order) : 0;

	for (size_t i = fixed; i < NODES; i++) {
		uint32_t node = order[i];

		order[i] = order[fixed];
		order[fixed] = node;

		double count = best_falling_count(edges, order, fixed + 1);

		best = count > best ? count : best;
		order[fixed] = order[i];
		order[i] = node;
	}
	return best;
}

TEST(the_hotter_side_of_a_loop_falls_through)
{
	const struct tsp_node nodes[] = {{16, 1}, {16, 100}, {16, 10}, {16, 90}, {16, 100}, {16, 1}};
	const struct tsp_edge edges[] = {{0, 1, 1},  {1, 2, 10}, {1, 3, 90}, {2, 4, 10},
					 {3, 4, 90}, {4, 1, 80}, {4, 5, 20}};
	const uint32_t expected[] = {0, 1, 3, 4, 5, 2};
	uint32_t order[6];

	ext_tsp_order(nodes, 6, edges, 7, order);
	assert_memory_equal(order, expected, sizeof expected);
}

TEST(random_graphs_get_a_permutation_near_the_best)
{
	uint64_t seed = 8;
	double achieved = 0;
	double possible = 0;

	for (int round = 0; round < 200; round++) {
		struct tsp_node nodes[NODES];
		struct tsp_edge edges[EDGES];
		uint32_t order[NODES];
		unsigned seen = 0;

		for (uint32_t i = 0; i < NODES; i++)
			nodes[i] = (struct tsp_node){4 + 4 * (random_next(&seed) % 20), 1};
		for (uint32_t i = 0; i < EDGES; i++)
			edges[i] = (struct tsp_edge){i / 2, random_next(&seed) % NODES,
						     (double)(1 + random_next(&seed) % 999)};
		ext_tsp_order(nodes, NODES, edges, EDGES, order);
		for (uint32_t i = 0; i < NODES; i++)
			seen |= 1U << order[i];
		assert_int_equal(order[0], 0);
		assert_int_equal(seen, (1U << NODES) - 1);
		achieved += falling_count(edges, EDGES, order);
		possible += best_falling_count(edges, order, 1);
	}
	assert_true(achieved > 0.97 * possible);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_hotter_side_of_a_loop_falls_through),
		cmocka_unit_test(random_graphs_get_a_permutation_near_the_best),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
