/* The built-in rules on the names of ranges. */
#include "fixture.h"

static struct naming *naming;

static void set_up(void)
{
    naming = naming_with(NULL);
}

static void tear_down(void)
{
    naming_free(naming);
}

static const struct {
    const char *raw, *clean;
} noisy[] = {
    {"aten::mm, seq = 697, op_id = 2229, sizes = [[1024, 64], []]", "aten::mm"},
    {"aten::add, op_id = 3, input_op_ids = [(1,0), (2,0)]", "aten::add"},
    {"MmBackward0, stashed seq = 5", "MmBackward0"},
    {"{'Module': 'model.layers.0.self_attn', 'Inputs': [[1, 2048]]}", "model.layers.0.self_attn"},
    {"{\"Module\": \"lm_head\"}", "lm_head"},
    {"[Executor] _forward_step 65: 1 ctx reqs, 0 gen reqs", "[Executor] _forward_step"},
    {"execute_context_1(888)_generation_32(32)", "execute_context_generation"},
    {"execute_context_0(0)_generation_7(7)", "execute_context_generation"},
    {"execute_920_context_1(sq888sk888)_generation_32(sq32sk9000)", "execute_context_generation"},
    {"execute_new_2_cached_30", "execute_new_cached"},
    {"XlaModule:#hlo_module=jit_fn,program_id=7#", "jit_fn"},
    {"XlaModule:#prefix=jit(f),hlo_module=jit_f,program_id=7#", "jit_f"},
    {"Thunk:#name=jit(step)/dot_general,hlo_op=custom-call.12#", "jit(step)/dot_general"},
    {"Thunk:#name=jit(f)/ij,jk->ik/dot_general,hlo_op=dot.1#", "jit(f)/ij,jk->ik"},
    {"Thunk:#name=,hlo_op=copy.3#", "copy.3"},
    {"Thunk:#hlo_op=fusion.2#", "fusion.2"},
    {"Thunk:#name=jit(f)/tanh,hlo_op=fusion.4,unique_hlo_op_id=38654705669#", "jit(f)/tanh"},
    {"step 12", "step"},
    {"train_step_7", "train_step"},
    {"Step 3/100", "Step"},
    {"ProfilerStep#41", "ProfilerStep"},
    {"iteration=5 bs=8", "iteration bs=8"},
    {"iter[9]", "iter"},
    {"epoch 2 step 30", "epoch step"},
    {"request 17: prefill", "request: prefill"},
    {"req_id=99", "req"},
    {"request 123e4567-e89b-12d3-a456-426614174000", "request"},
    {"request 12345678-e89b-12d3-a456-426614174000", "request"},
    {"step 4 layer 2", "step layer 2"},
    {"", "(unnamed)"},
    {" \t", "(unnamed)"},
    {"{'Module': '', 'Inputs': []}", "(unnamed)"},
};

START_TEST(noise_is_removed)
{
    for (int i = 0; i < COUNT(noisy); i++) {
        struct range_meaning meaning = range(naming, noisy[i].raw);
        ck_assert_str_eq(meaning.name, noisy[i].clean);
        ck_assert(!meaning.is_ignored);
    }
}
END_TEST

START_TEST(what_tells_places_apart_is_kept)
{
    static const char *const names[] = {
        "batch size 8",
        "bs=8",
        "batch 8",
        "layer 3",
        "model.layers.12.mlp",
        "steps.2",
        "step2",
        "max_iter=10",
        "step 0.5",
        "footstep 3",
        "filter 3",
        "freq 50",
        "/model.22/Conv",
        "AsType::eval_gpu",
        "ExecutionContext::enqueueV3",
        "cublasLtMatmul",
        "train/transpose(x)/checkpoint/add",
        "bad \xff\xc3 bytes",
        "two\nlines",
        " padded ",
    };
    for (int i = 0; i < COUNT(names); i++)
        ck_assert_str_eq(range(naming, names[i]).name, names[i]);
}
END_TEST

START_TEST(vllms_second_range_and_xlas_passes_are_ignored)
{
    ck_assert(range(naming, "XlaPass:#name=dce,module=jit_forward,program_id=0#").is_ignored);
    ck_assert(range(naming, "{'Module': 'model.norm', 'Outputs': [[1, 2048]]}").is_ignored);
    ck_assert(!range(naming, "{'Module': 'model.norm', 'Inputs': [[1, 2048]]}").is_ignored);
}
END_TEST

/* The paths are those of JAX 0.10, but for the one with jit(main). */
static const struct {
    const char *path, *scopes;
} op_paths[] = {
    {"jit(f)", ""},
    {"jit(f)/jvp()", ""},
    {"jit(f)/jvp()/tanh", ">tanh"},
    {"jit(f)/jit(main)/layer_0/dot_general", ">layer_0"},
    {"jit(f)/jvp(LM)/layers_3/attn/query/dot_general", ">LM>layers_3>attn>query"},
    {"jit(f)/jvp(layer_0)/attn/ab,bc->ac/dot_general", ">layer_0>attn>ab,bc->ac"},
    {"jit(f)/jvp(a/layer_3)/jit(layer)/mlp/jit(relu)/max", ">a>layer_3>layer>mlp>relu>max"},
    {"jit(f)/transpose(jvp())/mul;jit(f)/transpose(jvp())/neg", ">backward"},
    {"jit(f)/transpose(jvp(LM))/layers_3/up_proj/transpose", ">backward>LM>layers_3>up_proj"},
    {"jit(f)/vmap(transpose(vmap(jvp(layer_2))))/vmap(mlp)", ">backward>layer_2>mlp"},
    {"jit(f)/transpose(jvp(layer_1))/jvp(layer_1)/checkpoint/mlp", ">backward>layer_1>mlp"},
    {"jit(f)/transpose(jvp(layer_1))/jvp(layer_1)/checkpoint/rematted_computation/mlp",
     ">backward>layer_1>recompute>mlp"},
    {"jit(f)/jvp(layers)/while", ""},
    {"jit(f)/jvp(layers)/while/body/closed_call/attn", ">layers>while>body>attn"},
};

static void part_append(const struct range_meaning *part, void *scopes)
{
    stpcpy(stpcpy(strchr(scopes, '\0'), ">"), part->name);
}

START_TEST(xlas_op_paths_become_nested_scopes)
{
    for (int i = 0; i < COUNT(op_paths); i++) {
        char scopes[256] = "";
        struct range_meaning meaning = range(naming, op_paths[i].path);
        if (!meaning.is_ignored) {
            char *stored = strdup(meaning.name);
            meaning = range(naming, stored); /* as a report does */
            ck_assert_str_eq(meaning.name, stored);
            ck_assert(meaning.is_path);
            ck_assert(naming_path(naming, NULL, stored, part_append, scopes));
            free(stored);
        }
        ck_assert_str_eq(scopes, op_paths[i].scopes);
    }
}
END_TEST

static const struct {
    const char *name;
    int64_t index;
} layers[] = {
    {"layer 3", 3},
    {"Layer3", 3},
    {"model.layers.3", 3},
    {"h.3", 3},
    {"transformer.h.11", 11},
    {"block_3", 3},
    {"layers[7]", 7},
    {"DecoderLayer 0", 0},
    {"blk.2", 2},
    {"Layer 4294967295", 4294967295},
    {"{'Module': 'model.layers.5', 'Inputs': []}", 5},
    {"encoderblock_4", 4},
    {"MlpBlock_0", -1},
    {"fused(layers.1, layers.2)", -1},
    {"model.layers.3.mlp", -1},
    {"player 3", -1},
    {"layer", -1},
    {"batch.3", -1},
    {"h100", -1},
    {"layer 99999999999999999999", -1},
    {"layer 3\n", -1},
};

START_TEST(a_layer_ends_in_a_layer_word_and_an_index)
{
    for (int i = 0; i < COUNT(layers); i++) {
        int64_t index = range(naming, layers[i].name).layer;
        ck_assert_msg(index == layers[i].index, "%s: %lld", layers[i].name, (long long)index);
    }
}
END_TEST

static const struct {
    const char *category, *names;
} bricks[] = {
    {"Norm", "RmsNorm LayerNorm input_layernorm post_attention_layernorm model.norm ln_1 ln_f "
             "norm2 attn_norm model.layers.0.self_attn.q_norm LlamaRMSNorm"},
    {"Attention",
     "QkvProjection Qkv RopeEmbedding Rope AttentionScore AttentionSoftmax Softmax "
     "AttentionOutput OutputProjection OutProj self_attn q_proj rotary_emb BertSdpaSelfAttention "
     "model.layers.3.self_attn.o_proj megatron.core.transformer.attention.forward.qkv"},
    {"FFN", "GateProjection Gate UpProjection Up Activation SiLU GELU ReLU DownProjection Down "
            "mlp gate_proj gate_up_proj model.layers.3.mlp.act_fn feed_forward LlamaMLP"},
    {"Sparse", "SpMV SpMM FormatConvert"},
    {"FFT", "FFT1D FFT FFT2D"},
    {"Solver", "LUFactorize LU QRFactorize QR SVDCompute SVD"},
    {"Other", "Embedding Embed LmHead Head Sampling Sample lm_head model.embed_tokens"},
};

START_TEST(known_bricks_have_their_categories)
{
    char *names = strdup(bricks[_i].names);
    char *rest = names;
    for (char *name; (name = strsep(&rest, " "));) {
        struct range_meaning meaning = range(naming, name);
        ck_assert_msg(meaning.is_brick && meaning.category, "%s is unknown", name);
        ck_assert_msg(strcmp(meaning.category, bricks[_i].category) == 0, "%s: %s", name,
                      meaning.category);
    }
    free(names);
}
END_TEST

START_TEST(a_generic_leaf_has_the_category_of_its_path_or_none)
{
    ck_assert_pstr_eq(range(naming, "h.0.attn.c_proj").category, "Attention");
    ck_assert_pstr_eq(range(naming, "h.0.mlp.c_proj").category, "FFN");
    ck_assert_pstr_eq(range(naming, "fused(layer, post_attention_layernorm)").category, "Norm");
    ck_assert_pstr_eq(range(naming, "fused(q_norm, self_attn)").category, NULL);

    static const char *const unknown[] = {"c_proj",     "dropout",       "warm-up",
                                          "setup",      "step",          "aten::softmax",
                                          "aten::norm", "model.layers.3"};
    for (int i = 0; i < COUNT(unknown); i++) {
        struct range_meaning meaning = range(naming, unknown[i]);
        ck_assert_msg(!meaning.category && !meaning.is_brick, "%s is known", unknown[i]);
    }
}
END_TEST

START_TEST(a_range_named_after_a_collective_is_communication)
{
    static const char *const collectives[] = {"all_reduce",          "AllGather",
                                              "gloo:all_to_all",     "dist.barrier",
                                              "grads/ReduceScatter", "final allreduce"};
    for (int i = 0; i < COUNT(collectives); i++)
        ck_assert_pstr_eq(range(naming, collectives[i]).category, "Communication");

    static const char *const others[] = {"small_reduce", "reduce", "all_reduce_prep", "mbarrier"};
    for (int i = 0; i < COUNT(others); i++)
        ck_assert_pstr_eq(range(naming, others[i]).category, NULL);
}
END_TEST

START_TEST(the_domain_is_part_of_the_meaning)
{
    struct range_meaning meaning;

    ck_assert_ptr_null(range(naming, "Broadcast").category);
    ck_assert(naming_range(naming, "NCCL", "Broadcast", &meaning));
    ck_assert_pstr_eq(meaning.category, "Communication");
    ck_assert(naming_range(naming, "not NCCL", "Broadcast", &meaning));
    ck_assert_ptr_null(meaning.category);
    ck_assert(naming_range(naming, "TSL", "XlaCompile:#module=jit_f,program_id=3#", &meaning));
    ck_assert_str_eq(meaning.name, "XlaCompile");
}
END_TEST

START_TEST(the_ends_of_a_256_kb_name_are_read)
{
    char *name = repeated("aten::cat, op_id = 1, sizes = ", "[1, 2], ", 32 << 10, "");
    ck_assert_str_eq(range(naming, name).name, "aten::cat");
    free(name);

    name = repeated("", "x.", 128 << 10, "layers.9");
    struct range_meaning meaning = range(naming, name);
    ck_assert(strcmp(meaning.name, name) == 0);
    ck_assert_int_eq(meaning.layer, 9);
    free(name);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, noise_is_removed);
    tcase_add_test(tests, what_tells_places_apart_is_kept);
    tcase_add_test(tests, vllms_second_range_and_xlas_passes_are_ignored);
    tcase_add_test(tests, xlas_op_paths_become_nested_scopes);
    tcase_add_test(tests, a_layer_ends_in_a_layer_word_and_an_index);
    tcase_add_loop_test(tests, known_bricks_have_their_categories, 0, COUNT(bricks));
    tcase_add_test(tests, a_generic_leaf_has_the_category_of_its_path_or_none);
    tcase_add_test(tests, a_range_named_after_a_collective_is_communication);
    tcase_add_test(tests, the_domain_is_part_of_the_meaning);
    tcase_add_test(tests, the_ends_of_a_256_kb_name_are_read);
}
