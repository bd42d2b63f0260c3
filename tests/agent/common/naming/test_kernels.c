/* The built-in rules on the names of kernels. The names are synthetic: they follow each library's
 * pattern, shortened, and their ops are model-labelled. The GPU cases check real ones. */
#include "fixture.h"

#define TORCH(kernel, functor) "void at::native::" kernel "<4, at::native::" functor " >(int)"
#define DIRECT_COPY(type)                                                           \
    "direct_copy_kernel_cuda(at::TensorIteratorBase&)::{lambda()#3}::operator()() " \
    "const::{lambda(" type ")#1}"
#define WITH_CAST ", at::native::memory::LoadWithCast<1>, at::native::memory::StoreWithCast<1>"

static const struct {
    const char *name, *src, *dst;
} casts[] = {
    {TORCH("vectorized_elementwise_kernel", "bfloat16_copy_kernel_cuda()"), "float32", "bfloat16"},
    {TORCH("vectorized_elementwise_kernel", "float16_copy_kernel_cuda()"), "float32", "float16"},
    {TORCH("vectorized_elementwise_kernel", "bfloat16tofloat32_copy_kernel_cuda()"), "bfloat16",
     "float32"},
    {TORCH("vectorized_elementwise_kernel", "float16tofloat32_copy_kernel_cuda()"), "float16",
     "float32"},
    {TORCH("unrolled_elementwise_kernel", DIRECT_COPY("c10::Half") WITH_CAST), NULL, "float16"},
    {TORCH("elementwise_kernel", "gpu_kernel_impl<" DIRECT_COPY("long") ">::{lambda(int)#1}"), NULL,
     "int64"},
    {TORCH("multi_tensor_apply_kernel", "Copy<float, c10::Half>"), "float16", "float32"},
    {"triton_poi_fused__to_copy_0", NULL, NULL},
    {"void mlx::core::cu::copy_v<__nv_bfloat16, float, unsigned int, 8>(int)", "bfloat16",
     "float32"},
    {"void mlx::core::cu::copy_gg_nd<bool, mlx::core::cu::complex_t<float>, int, 2>()", "bool",
     "complex64"},
    {"void mlx::core::cu::copy_col_row<unsigned char, __half, 16>()", "uint8", "float16"},
    {"triton_poi_fused__to_copy_t_10", NULL, NULL},
    {"wrapped_convert", NULL, NULL},
    {"loop_convert_fusion_5", NULL, NULL},
    {"cupy_copy__float32_float16", "float32", "float16"},
    {"void convert_unary<float, __half>(void const*, __half*, long)", "float32", "float16"},
    {"void cpy_scalar_contiguous<nv_bfloat16, float>(char const*)", "bfloat16", "float32"},
    {"void convertTensor_kernel<float, __half, float, 0>(float)", "float32", "float16"},
    {"void convertTensor_kernel<float, float, float, 2>(float)", NULL, NULL},
};

START_TEST(a_cast_has_the_dtypes_that_its_name_tells)
{
    struct naming *naming = naming_with(NULL);
    struct kernel_meaning meaning = kernel(naming, casts[_i].name);

    ck_assert_pstr_eq(meaning.op, "AsType");
    ck_assert_pstr_eq(meaning.src_dtype, casts[_i].src);
    ck_assert_pstr_eq(meaning.dst_dtype, casts[_i].dst);
    ck_assert(!meaning.promotes);
    naming_free(naming);
}
END_TEST

static const struct {
    const char *op, *name;
} others[] = {
    {"Copy", TORCH("elementwise_kernel", "gpu_kernel_impl_nocast<" DIRECT_COPY("float") ">")},
    {"Copy", "void mlx::core::cu::copy_v<float, float, unsigned int, 4>()"},
    {"Copy", "cupy_copy__float32_float32"},
    {"Copy", "void cpy_scalar_contiguous<half, __half>(char const*)"},
    {"Copy", "void cpy_scalar_transpose<float>(char const*)"},
    {"Copy", "wrapped_transpose"},
    {"Copy", "void cudnn::engines_precompiled::nchwToNhwcKernel<float>(float)"},
    {"Elementwise", "triton_poi_fused__to_copy_add_mul_1"},
    {"Elementwise", "loop_add_convert_fusion"},
    {"Elementwise", TORCH("vectorized_elementwise_kernel", "CUDAFunctor_add<float>")},
    {"Elementwise", "void mlx::core::cu::binary_vv<mlx::core::cu::Add, float, float>()"},
    {"Elementwise", "void k_bin_bcast<&(op_mul(float, float)), float>()"},
    {"Elementwise", "cupy_tanh__float32_float32"},
    {"Elementwise", "vecadd"},
    {"Fill", TORCH("vectorized_elementwise_kernel", "FillFunctor<float>")},
    {"Matmul", "nvjet_tst_64x8_64x16_4x1_v_bz_TNT"},
    {"Matmul", "sm90_xmma_gemm_bf16bf16_bf16f32_f32_tn_n_tilesize128x128x64_kernel__5x_cublas"},
    {"Matmul", "ampere_sgemm_128x64_nn"},
    {"Matmul", "std::enable_if<!(false), void>::type internal::gemvx::kernel<int, float, "
               "cublasGemvParamsEx<int> >()"},
    {"Matmul", "void cublasLt::splitKreduce_kernel<32, 16, int, float>()"},
    {"Matmul", "void cutlass::Kernel2<cutlass_80_tensorop_s1688gemm_64x64_16x6_nn_align4>()"},
    {"Matmul", "void cutlass::device_kernel<cutlass::gemm::kernel::GemmUniversal<int> >()"},
    {"Matmul", "triton_tem_fused_mm_0"},
    {"Matmul", "gemm_fusion_dot_1"},
    {"Matmul", "void mul_mat_vec_q<(ggml_type)12, 1>(void const*)"},
    {"Conv", "sm90_xmma_fprop_implicit_gemm_f16f16_f16f32_f32_nhwckrsc_nhwc_kernel__5x_cudnn"},
    {"Attention",
     "void pytorch_flash::flash_fwd_kernel<Flash_fwd_kernel_traits<64, cutlass::half_t> >()"},
    {"Attention", "fmha_cutlassF_bf16_aligned_64x64_rf_sm80(Params)"},
    {"Attention", "void cutlass::device_kernel<flash::FlashAttnFwdSm90<cutlass::gemm::Shape> >()"},
    {"Attention", "cudnn_generated_fort_native_sdpa_sm90_flash_fprop_wgmma_f16_knob_7"},
    {"Attention", "void flash_attn_ext_f16<128, 128>(char const*)"},
    {"Norm", "void at::native::(anonymous namespace)::vectorized_layer_norm_kernel<float>()"},
    {"Norm", "triton_red_fused__to_copy_add_mean_mul_pow_rsqrt_0"},
    {"Norm", "void rms_norm_f32<1024>(float const*)"},
    {"Softmax", "void (anonymous namespace)::softmax_warp_forward<float, float, float, 6>()"},
    {"Softmax", "void soft_max_f32<true, 256>(float const*)"},
    {"Reduce", TORCH("reduce_kernel", "ReduceOp<float, at::native::NormTwoOps<float> >")},
    {"Reduce", "input_reduce_fusion_2"},
    {"Reduce", "triton_per_fused_sum_3"},
    {"Rope", "void rope_neox<true, float>(float const*)"},
    {"Quantize", "quantize_q8_1(float const*, void*)"},
    {"Index", "void k_get_rows<32, 2>(void const*)"},
    {"Attention", "void flashinfer::BatchDecodeWithPagedKVCacheKernel<2, 16>(int)"},
    {"Attention", "void flashinfer::PersistentVariableLengthMergeStatesKernel<8>(int)"},
    {"Attention", "void deep_gemm::sm90_fp8_paged_mqa_logits<1, 64>(int)"},
    {"Attention", "_fwd_grouped_kernel_stage1"},
    {"Attention", "kernel_mha"},
    {"Attention", "chunk_gated_delta_rule_fwd_kernel_h"},
    {"Copy", "void vllm::reshape_and_cache_flash_kernel<float>(int)"},
    {"Copy", "void vllm::concat_and_cache_mla_kernel<float>(int)"},
    {"Copy", "void fbgemm_gpu::permute_2D_lengths_kernel<int>(int)"},
    {"Matmul", "fused_moe_kernel"},
    {"Matmul", "void marlin::Marlin<half, 256>(int)"},
    {"Matmul", "void deep_gemm::sm90_fp8_gemm_1d2d_impl<0u>(int)"},
    {"Matmul", "void cutlass::device_kernel<GemmKernel<GemmLayout> >(int)"},
    {"Matmul", "bmm_E4m3_Fp32_t128x16x256_swiGlu_dynBatch_sm100f"},
    {"Matmul", "Cijk_Alik_Bljk_BBS_BH_MT64x64x64"},
    {"Norm", "std::enable_if<(((8)>(0)))&&vllm::T<float>::exists, void>::type "
             "vllm::fused_add_rms_norm_kernel<float, 8>(int)"},
    {"Norm", "gemma_rmsnorm_kernel"},
    {"Quantize", "per_token_group_quant_8bit_kernel"},
    {"Quantize", "void quantize_mmq_q8_1<(mmq_q8_1_ds_layout)1>(int)"},
    {"Elementwise", "void vllm::act_and_mul_quant_kernel<float>(int)"},
    {"Elementwise",
     "void mlx::core::cu::CV2ISigmoidADV2OMultiplyGH_VV_61425_contiguous<unsigned int, 8>(int)"},
    {"Sort", "void vllm::moe::topkGatingSoftmax<4, 8>(int)"},
    {"Sort", "void moe::dev::routing::routingIndicesClusterKernel<int>(int)"},
    {"Random", "void flashinfer::sampling::TopKTopPSamplingFromProbKernel<1024>(int)"},
    {"Softmax", "void <unnamed>::softmax_warp_forward<float, (int)6>(int)"},
    {"Reduce", "void mlx::core::cu::all_reduce<float, float>(int)"},
    {"Reduce", "block_all_reduce_sum_f32"},
    {"Matmul", "void tensorrt_llm::kernels::weight_only::kernel<int, 1, 4>(int)"},
    {"Matmul", "void tensorrt_llm::kernels::smooth_quant::int8_sq<half, 1>(int)"},
    {"Matmul", "_gate_up_lora_b_kernel"},
    {"Matmul", "void moe_q2_K<half>(int)"},
    {"Random", "void tensorrt_llm::kernels::topKStage2Sampling<half>(int)"},
    {"Random", "void flashinfer::sampling::ChainSpeculativeSampling<half>(int)"},
    {"Norm", "void fused_qknorm_warp<128>(int)"},
    {"Index", "alloc_extend_kernel"},
    {"Index", "compute_position_kernel"},
    {"Quantize", "void per_tensor_absmax_kernel<half>(int)"},
    {NULL, "update_positions(float*)"},
    {NULL, "spin"},
    {NULL, "address_properties"},
    {NULL, "void step<gemm_like>(softmax_params)"},
    {NULL, ""},
};

START_TEST(other_kernels_have_an_op_and_no_dtypes)
{
    struct naming *naming = naming_with(NULL);
    struct kernel_meaning meaning = kernel(naming, others[_i].name);

    ck_assert_pstr_eq(meaning.op, others[_i].op);
    ck_assert(!meaning.src_dtype && !meaning.dst_dtype && !meaning.category && !meaning.promotes);
    naming_free(naming);
}
END_TEST

START_TEST(an_implicit_promotion_is_no_cast)
{
    struct naming *naming = naming_with(NULL);
    struct kernel_meaning meaning =
        kernel(naming, TORCH("unrolled_elementwise_kernel", "CUDAFunctor_add<float>" WITH_CAST));

    ck_assert_pstr_eq(meaning.op, "Elementwise");
    ck_assert(meaning.promotes);
    naming_free(naming);
}
END_TEST

static const char *const collectives[] = {
    "ncclDevKernel_AllReduce_Sum_bf16_RING_LL(x)",
    "void vllm::cross_device_reduce_1stage<float, 2>(int)",
    "void deep_ep::internode_ll::combine<7168>(int)",
    "void flashinfer::trtllm_allreduce_fusion::allreduce_fusion_kernel_oneshot_lamport<1>(int)",
    "void (anonymous namespace)::multimem_all_reduce_kernel<c10::BFloat16, 16>(int)",
    "void tensorrt_llm::kernels::moe_comm::moeA2ADispatchKernel<8>(int)",
    "void userbuffers_fp16_sum_inplace_gpu_rr_rs<8>(int)",
    "void aiter::allgather_vec<float>(int)",
    "void hybrid_ep::dispatch_kernel<8>(int)",
    "void mori::moe::EpCombineIntraNodeKernel<half>(int)",
    "void ggml_cuda_ar_kernel<float>(int)",
};

START_TEST(a_collective_is_communication)
{
    struct naming *naming = naming_with(NULL);
    struct kernel_meaning meaning = kernel(naming, collectives[_i]);

    ck_assert_pstr_eq(meaning.op, "Collective");
    ck_assert_pstr_eq(meaning.category, "Communication");
    naming_free(naming);
}
END_TEST

START_TEST(the_end_of_a_256_kb_name_is_read)
{
    struct naming *naming = naming_with(NULL);
    char *name = repeated("void cutlass::Kernel<", "int, ", (256 << 10) / 5, "gemm>()");

    ck_assert_pstr_eq(kernel(naming, name).op, "Matmul");
    free(name);
    naming_free(naming);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_cast_has_the_dtypes_that_its_name_tells, 0, COUNT(casts));
    tcase_add_loop_test(tests, other_kernels_have_an_op_and_no_dtypes, 0, COUNT(others));
    tcase_add_test(tests, an_implicit_promotion_is_no_cast);
    tcase_add_loop_test(tests, a_collective_is_communication, 0, COUNT(collectives));
    tcase_add_test(tests, the_end_of_a_256_kb_name_is_read);
}
