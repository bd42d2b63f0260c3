/* What the builder keeps of launches whose records have come. */
#include "script.h"
#include "suite.h"

#include "base/clock.h"

#include <malloc.h>

enum {
    ROOMY = 10000,
    CHAIN_NODES = 1000
};

static size_t heap_bytes(void)
{
    return mallinfo2().uordblks + mallinfo2().hblkhd;
}

/* Its last node is a copy. */
static void instantiate_chain(void)
{
    static struct {
        struct graph_desc desc;
        struct graph_desc_node nodes[CHAIN_NODES];
        struct graph_desc_node_id node_ids[CHAIN_NODES];
        struct graph_desc_edge edges[CHAIN_NODES - 1];
    } chain = {{CHAIN_NODES, CHAIN_NODES, CHAIN_NODES - 1}};
    for (uint32_t i = 0; i < CHAIN_NODES; i++) {
        chain.nodes[i] =
            (struct graph_desc_node){{NODE_KERNEL}, i + 1, .owner = NO_INDEX, .symbol = "k"};
        chain.node_ids[i] = (struct graph_desc_node_id){i + 1, i};
    }
    for (uint32_t i = 1; i < CHAIN_NODES; i++) {
        chain.nodes[i].first_edge = chain.edges[i - 1].from = i - 1;
        chain.nodes[i].edge_count = 1;
    }
    chain.nodes[CHAIN_NODES - 1].operation = (struct operation){NODE_MEMCPY, .bytes = 8};
    script_send((struct event){EVENT_INSTANTIATED, .build = {GRAPH_EXEC}}, &chain, sizeof chain);
}

START_TEST(destroyed_graph_execs_are_not_kept_by_the_thousand)
{
    enum {
        STEPS = 400
    };
    script_begin(ROOMY);
    script_send((struct event){EVENT_PEER_RECORDS_OFF}, NULL, 0);
    size_t complete_bytes = 0;
    uint64_t record_count = CHAIN_NODES - (uint64_t)_i; /* the copy may give none */
    for (uint32_t step = 1; step <= STEPS; step++) {
        instantiate_chain();
        script_replay(step);
        script_send((struct event){EVENT_GRAPH_EXEC_DESTROYED, .object = {GRAPH_EXEC}}, NULL, 0);
        for (uint64_t id = 1; id <= record_count; id++)
            script_record("k", step, id, 10, 11);
        script_flush_after(100 * MILLISECOND_NS);
        script_commit();
        if (step == STEPS / 4)
            complete_bytes = heap_bytes();
    }

    ck_assert_uint_le(heap_bytes(), complete_bytes + (1 << 20));
    ck_assert_int_eq(model->graphs.items[1]->nodes[0]->stats.timed_count, STEPS);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, destroyed_graph_execs_are_not_kept_by_the_thousand, 0, 2);
}
