/**
 * \file
 * \brief oneDNN's pooling primitive as one call, for onednn_driver.py.
 *
 * The library's descriptors are large structs that only its header can lay out.
 */
#include <dnnl.hpp>

/** \brief Gives a `dnnl_status_t`. Shapes are (N, C, H, W), and pairs are (y, x). */
extern "C" int pool(const int64_t src[4], const int64_t dst[4], const int64_t stride[2],
                    const int64_t window[2], const int64_t before[2], const int64_t after[2],
                    float *input, float *output, bool average, bool exclude_padding, bool nhwc) {
    using dnnl::algorithm, dnnl::memory, dnnl::pooling_forward;
    const auto pair = [](const int64_t *yx) { return memory::dims(yx, yx + 2); };
    const auto tensor = [&](const int64_t *extents) {
        return memory::desc(memory::dims(extents, extents + 4), memory::data_type::f32,
                            nhwc ? memory::format_tag::nhwc : memory::format_tag::nchw);
    };
    const algorithm mean = exclude_padding ? algorithm::pooling_avg_exclude_padding
                                           : algorithm::pooling_avg_include_padding;
    try {
        const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
        dnnl::stream stream(cpu);
        const pooling_forward::desc layer(
            dnnl::prop_kind::forward_inference, average ? mean : algorithm::pooling_max,
            tensor(src), tensor(dst), pair(stride), pair(window), pair(before), pair(after));
        pooling_forward(pooling_forward::primitive_desc(layer, cpu))
            .execute(stream, {{DNNL_ARG_SRC, memory(tensor(src), cpu, input)},
                              {DNNL_ARG_DST, memory(tensor(dst), cpu, output)}});
        stream.wait();
    } catch (const dnnl::error &error) {
        return error.status;
    }
    return dnnl_success;
}
