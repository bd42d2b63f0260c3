#include "base/escape.h"
#include "base/known.h"
#include "base/memory.h"
#include "base/units.h"
#include "suite.h"
#include "trace/kernel_name.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name, *short_name;
} kernels[] = {
    {"vecadd", "vecadd"},
    {"nvjet_tst_64x8_64x16_4x1_v_bz_TNT", "nvjet_tst_64x8_64x16_4x1_v_bz_TNT"},
    {"fusion.12", "fusion.12"},
    {"scale_TID_0123456789abcdef0123456789abcdef", "scale"},
    {"kernels::scale::h0123456789abcdef", "scale"},
    {"kernels::scale::<f32>", "scale<f32>"},
    {"saxpy(float, float const*, float*)", "saxpy"},
    {"void (anonymous namespace)::norm<c10::Half, 4>(c10::Half*)", "norm<Half, 4>"},
    {"std::enable_if<!(false), void>::type internal::gemvx::gemv<int, int, float, float, float, "
     "float, false, true>(Params<float>)",
     "gemv"},
    {"void at::native::vectorized_elementwise_kernel<4, "
     "at::native::CUDAFunctor_add<c10::BFloat16>, "
     "std::array<char*, 3ul> >(int, at::native::CUDAFunctor_add<c10::BFloat16>)",
     "elementwise<add>"},
    {"void at::native::vectorized_elementwise_kernel<4, at::native::BinaryFunctor<float, float, "
     "float, at::native::binary_internal::MulFunctor<float> > >(int)",
     "elementwise<Mul>"},
    {"void at::native::elementwise_kernel<128, 4, at::native::gpu_kernel_impl_nocast<at::native::"
     "(anonymous namespace)::silu_kernel(at::TensorIteratorBase&)::{lambda()#1}::operator()() const"
     "::{lambda(float)#1}>(at::TensorIteratorBase&)::{lambda(int)#1}>(int)",
     "elementwise<silu>"},
    {"void at::native::reduce_kernel<512, 1, at::native::ReduceOp<float, "
     "at::native::MeanOps<float, "
     "float>, unsigned int, float, 4> >(at::native::ReduceOp<float>)",
     "reduce<Mean>"},
    {"void cutlass::Kernel2<cutlass_80_gemm_64x64_tn>(cutlass_80_gemm_64x64_tn::Params)",
     "cutlass_80_gemm_64x64_tn"},
    {"void internal::gemvx::kernel<int, float, false, cublasGemvParamsEx<int, float> >(int)",
     "gemvx::kernel"},
    {"void at::native::multi_tensor_apply_kernel<at::native::TensorListMetadata<3>, at::native::"
     "BinaryOpListAlphaFunctor<float, 3, 2, 2>, std::plus<float>, float>(float)",
     "foreach<plus>"},
    {"void kernel<3, float>(float*)", "kernel<3, float>"},
    {"void mul_mat_vec_q<(ggml_type)12, 1, true, false, false>(void const*)",
     "mul_mat_vec_q<q4_K>"},
    {"void flash_attn_ext_vec<64, 1, (ggml_type)1, (ggml_type)8, false>(int)",
     "flash_attn_ext_vec<f16, q8_0>"},
    {"void mul_mat_q<(ggml_type)99, 64>(int)", "mul_mat_q<(ggml_type)99, 64>"},
    {"void k_bin_bcast<&_INTERNAL_8bc536d4_11_binbcast_cu::op_add, float, float const*>(int)",
     "k_bin_bcast<op_add>"},
    {"void k_bin_bcast<&(op_mul(float, float)), float>(int)", "k_bin_bcast<op_mul>"},
    {"void mlx::core::cu::binary_vv<mlx::core::cu::Add, __nv_bfloat16, unsigned int, 8>(int)",
     "binary<Add>"},
    {"void "
     "mlx::core::cu::CV2ISigmoidADV2IBroadcastACFV2IMultiplyDEIV2OLogAddExpGH_VV_V2V2_614250_"
     "contiguous<unsigned int, 8>(int)",
     "compiled<Sigmoid, Multiply, LogAddExp>"},
    {"std::enable_if<(((8)>(0)))&&vllm::T<c10::Half>::exists, void>::type vllm::norm<c10::Half, "
     "8>(int)",
     "norm<Half, 8>"},
    {"void <unnamed>::softmax<float>(int)", "softmax<float>"},
    {"void cutlass::device_kernel<flash::enable_sm90_or_later<flash::FlashAttnFwdSm90<2> > >(int)",
     "FlashAttnFwdSm90"},
    {"sm80_xmma_fprop_implicit_gemm_indexed_tf32f32_tf32f32_f32_nhwckrsc_nchw_tilesize128x128x16_"
     "stage4_warpsize2x2x1_g1_tensor16x8x8_align1",
     "sm80_xmma_fprop_implicit_gemm_indexed_tf32f32_tf32f32_f32_nhwckrsc...1_g1_tensor16x8x8_"
     "align1"},
    {"void ops::broken<(((", "broken"},
    {"", ""},
};

START_TEST(a_kernel_is_named_after_what_tells)
{
    struct short_name name = kernel_short_name(kernels[_i].name);
    ck_assert_str_eq(name.text, kernels[_i].short_name);
}
END_TEST

static void assert_reads(struct quantity quantity, const char *text)
{
    ck_assert_str_eq(quantity.text, text);
}

START_TEST(quantities_keep_three_digits_where_they_round_up)
{
    assert_reads(duration_text(999), "999 ns");
    assert_reads(duration_text(9996), "10.0 us");
    assert_reads(duration_text(99960), "100 us");
    assert_reads(duration_text(999600), "1.00 ms");
    assert_reads(duration_text(-1500), "-1.50 us");
    assert_reads(duration_text(3600000000000), "3600 s");
    assert_reads(bytes_text(237000000), "237 MB");
    assert_reads(count_text(-123456), "-123,456");
    assert_reads(count_text(INT64_MAX), "9,223,372,036,854,775,807");
}
END_TEST

START_TEST(unknown_quantities_are_a_dash)
{
    assert_reads(duration_text(UNKNOWN), "-");
    assert_reads(count_text(UNKNOWN), "-");
    assert_reads(percent_text(NAN), "-");
}
END_TEST

static const struct {
    enum text_syntax syntax;
    size_t columns;
    const char *text, *written;
} escapes[] = {
    {TEXT_TERMINAL, 99, "a\n\x1b\xc2\x9b\\", "a\\n\\x1b\\x9b\\"},
    {TEXT_TERMINAL, 99, "\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xe2\x82", "��|���|����|��"},
    {TEXT_TERMINAL, 4, "abcd", "abcd"},
    {TEXT_TERMINAL, 4, "abcde", "abc…"},
    {TEXT_TERMINAL, 4, "层层层", "层…"},
    {TEXT_DOT, 99, "\"\\&\n", "\\\"\\\\&amp;\\\\n"},
    {TEXT_DOT_HTML, 99, "<a b='\"'>&", "&lt;a b='&quot;'&gt;&amp;"},
    {TEXT_JSON, 99, "</script>\"\n\xe2\x80\xa8", "\\u003c/script>\\\"\\u000a\\u2028"},
};

START_TEST(text_is_escaped_and_clipped_at_whole_characters)
{
    char written[128] = "";
    FILE *out = fmemopen(written, sizeof written, "w");
    text_write_clipped(out, escapes[_i].text, escapes[_i].syntax, escapes[_i].columns);
    fclose(out);
    ck_assert_str_eq(written, escapes[_i].written);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_kernel_is_named_after_what_tells, 0, ARRAY_COUNT(kernels));
    tcase_add_test(tests, quantities_keep_three_digits_where_they_round_up);
    tcase_add_test(tests, unknown_quantities_are_a_dash);
    tcase_add_loop_test(tests, text_is_escaped_and_clipped_at_whole_characters, 0,
                        ARRAY_COUNT(escapes));
}
