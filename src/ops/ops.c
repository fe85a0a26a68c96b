#include "ops/ops.h"

#include "exec/call.h"
#include "rules/table.h"

/* Each group's rows are `tl_<name>_ops`, beside their executors. */
#define GROUPS(GROUP)                                                                              \
    GROUP(control, "Control flow")                                                                 \
    GROUP(scalar, "Scalars")                                                                       \
    GROUP(array, "Struct fields")                                                                  \
    GROUP(core, "Blocks and cores")                                                                \
    GROUP(tile, "Tiles")                                                                           \
    GROUP(group, "Tile groups")                                                                    \
    GROUP(derive, "Other views of a tile")                                                         \
    GROUP(tensor, "Tensors and pointers")                                                          \
    GROUP(tensor_list, "Tensor lists")                                                             \
    GROUP(element, "Single elements")                                                              \
    GROUP(atomic, "Scalar atomics")                                                                \
    GROUP(ssbuf, "The shared scalar buffer")                                                       \
    GROUP(stage, "Pipeline stages")                                                                \
    GROUP(sync, "Order within a core")                                                             \
    GROUP(cross_core, "Order between cores")                                                       \
    GROUP(init_output, "Filling a tensor")                                                         \
    GROUP(transfer, "Loads and stores")                                                            \
    GROUP(elementwise, "Elementwise arithmetic")                                                   \
    GROUP(broadcast, "Broadcasts")                                                                 \
    GROUP(fused, "Fused and partial arithmetic")                                                   \
    GROUP(vector_mask, "The vector mask")                                                          \
    GROUP(compare, "Compare and select")                                                           \
    GROUP(reduce, "Reductions")                                                                    \
    GROUP(sort, "Sorting")                                                                         \
    GROUP(histogram, "Histograms")                                                                 \
    GROUP(fill, "Fills")                                                                           \
    GROUP(move, "Moves between tiles")                                                             \
    GROUP(rearrange, "Transposes and column patterns")                                             \
    GROUP(gather, "Gather and scatter")                                                            \
    GROUP(matmul, "Matrix products")                                                               \
    GROUP(gemm, "Products from L1")                                                                \
    GROUP(cube_mode, "Modes of the cube")                                                          \
    GROUP(img2col, "Unfolding a feature map")                                                      \
    GROUP(debug, "Messages and traps")                                                             \
    GROUP(cast, "Conversions")                                                                     \
    GROUP(quant, "Quantisation")                                                                   \
    GROUP(timing, "Timing")                                                                        \
    GROUP(dump, "Dumps")                                                                           \
    GROUP(vf_function, "Vector functions")                                                         \
    GROUP(vf_fill, "vf: fills and moves")                                                          \
    GROUP(vf_arithmetic, "vf: arithmetic")                                                         \
    GROUP(vf_fused, "vf: fused arithmetic")                                                        \
    GROUP(vf_carry, "vf: carries and long products")                                               \
    GROUP(vf_logic, "vf: bitwise ops")                                                             \
    GROUP(vf_compare, "vf: compare and select")                                                    \
    GROUP(vf_cast, "vf: casts")                                                                    \
    GROUP(vf_reduce, "vf: reductions")                                                             \
    GROUP(vf_permute, "vf: moving lanes")                                                          \
    GROUP(vf_count, "vf: indices and counts")                                                      \
    GROUP(vf_special, "Special registers")                                                         \
    GROUP(vf_mask, "vf: masks")                                                                    \
    GROUP(simt_cast, "SIMT: conversions")                                                          \
    GROUP(simt_unary, "SIMT: functions of one float")                                              \
    GROUP(simt_combine, "SIMT: functions of several numbers")                                      \
    GROUP(simt_integer, "SIMT: integer functions")                                                 \
    GROUP(vf_aligned, "vf: aligned loads")                                                         \
    GROUP(vf_aligned_store, "vf: aligned stores")                                                  \
    GROUP(vf_unaligned, "vf: unaligned loads and stores")                                          \
    GROUP(vf_indexed, "vf: gather and scatter")                                                    \
    GROUP(vf_offset, "vf: address registers")                                                      \
    GROUP(simt_thread, "SIMT: threads and barriers")                                               \
    GROUP(simt_warp, "SIMT: warps")                                                                \
    GROUP(simt_atomic, "SIMT: atomics")                                                            \
    /* The reference keeps this order. */

#define DECLARE(name, title) extern const tl_op tl_##name##_ops[];
#define ROW(name, title) {#name, title, tl_##name##_ops},

GROUPS(DECLARE)

static const tl_op_group groups[] = {GROUPS(ROW){0}};

const tl_language tl_kernel_language = {groups, tl_prepare_call, tl_rule_named};
