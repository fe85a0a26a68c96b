/* What may leave the accumulator, and with which options. */
#include "ir/releases.h"
#include "ops/cube/fixpipe.h"
#include "ops/cube/phase.h"

enum { DST = TL_MOVE_DST, SRC = TL_MOVE_SRC, SCALE = TL_MOVE_SCALE };
enum { SCALES_PER_LINE = 16, MOST_SCALES = 512 };

#define HALVES (TL_DT(FP16) | TL_DT(BF16))

static bool limits_scales(const tl_verifier *v)
{
    return tl_release_defaults(v->program->api).limits_scales;
}

static tl_dtype_set unscaled_targets(const tl_instr *instr, tl_dtype from)
{
    bool stores = tl_type_of(instr, DST)->kind == TL_TENSOR;
    if (from == TL_FP32)
        return TL_FLOATS;
    return TL_DT(INT32) | (stores ? HALVES : 0);
}

static tl_dtype_set scaled_targets(tl_dtype from)
{
    tl_dtype_set from_floats = TL_DT(FP32) | TL_DT(HF8) | TL_DT(FP8E4M3FN);
    return TL_DT(INT8) | TL_DT(UINT8) | HALVES | (from == TL_FP32 ? from_floats : 0);
}

static bool check_dtypes(const tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    tl_dtype from = tl_type_of(instr, SRC)->dtype, to = tl_type_of(instr, DST)->dtype;
    if (from != TL_FP32 && from != TL_INT32)
        return tl_refuse_by(v, "acc-dtypes",
                            "`%s` has dtype %s, but an accumulator must be DT_FP32 or DT_INT32",
                            tl_name_of(instr, SRC), tl_dtype_name(from));
    bool scales = tl_given(instr, SCALE);
    tl_dtype_set with = scaled_targets(from), without = unscaled_targets(instr, from);
    if (scales && limits_scales(v) && tl_dtype_in(to, TL_DT(UINT8) | TL_DT(BF16)))
        return tl_refuse_by(v, "acc-scale-dtypes", "a scale cannot give %s under API 2026-08",
                            tl_dtype_name(to));
    if (tl_dtype_in(to, scales ? with : without))
        return true;
    const char *hint = scales ? "leave out `scale`" : "pass `scale=`, if only 1.0";
    return tl_refuse_by(v, "acc-dtypes",
                        "`%s` has dtype %s, but %s a scale %s leaves Acc as %s" TL_HINT "%s",
                        tl_name_of(instr, DST), tl_dtype_name(to), scales ? "with" : "without",
                        tl_dtype_name(from), tl_dtypes_phrase(scales ? with : without).text,
                        tl_dtype_in(to, with | without) ? hint : "");
}

static bool check_scalar_scale(const tl_verifier *v)
{
    const tl_register *scale = v->instr->arg[SCALE].reg;
    if (scale->type.dtype == TL_INT32 && scale->index < v->program->param_count)
        v->program->params[scale->index].holds_bits = true;
    if (scale->constant ||
        tl_dtype_in(scale->type.dtype, TL_DT(FP32) | TL_DT(INT32) | TL_DT(INT64)))
        return true;
    return tl_refuse_by(v, "scale-scalar-dtype",
                        "scale runtime scalar dtype %s is not supported" TL_HINT
                        "pass a DT_FP32, or its bits in a DT_INT32 or DT_INT64",
                        tl_lower_case(tl_dtype_name(scale->type.dtype) + sizeof "DT").text);
}

static bool check_scale_tile(const tl_verifier *v)
{
    const tl_tile_type *tile = tl_tile_type_of(v->instr, SCALE);
    const char *name = tl_name_of(v->instr, SCALE);
    if (tile->space != TL_SCALING)
        return tl_refuse_by(v, "scale-tile-space",
                            "`%s` is in memory space %s, but a scale tile must be in "
                            "MemorySpace.Scaling" TL_HINT
                            "load it into Mat, and move it from there",
                            name, tl_space_names[tile->space]);
    if (tile->dtype != TL_INT64 && tile->dtype != TL_UINT64)
        return tl_refuse_by(
            v, "scale-tile-dtype",
            "scale tile dtype %s is not supported: a scale tile dtype must be INT64, "
            "with the fields that torch_npu.npu_trans_quant_param packs",
            tl_dtype_name(tile->dtype) + sizeof "DT");
    if (tile->rows != 1)
        return tl_refuse_by(
            v, "scale-tile-shape",
            "`%s` is [%u, %u], but scales go by column, so it needs the shape [1, N] "
            "(row == 1)",
            name, tile->rows, tile->cols);
    return (tile->cols % SCALES_PER_LINE == 0 && tile->cols <= MOST_SCALES) ||
           tl_refuse_by(v, "scale-tile-shape",
                        "`%s` has %u scales, but needs a multiple of %d, and at most %d", name,
                        tile->cols, SCALES_PER_LINE, MOST_SCALES);
}

static bool check_company_of_scale_tile(const tl_verifier *v)
{
    const tl_instr *instr = v->instr;
    if (instr->is_atomic && !limits_scales(v))
        return tl_refuse_by(v, "scale-tile-atomic",
                            "a scale tile cannot be combined with `atomic`" TL_HINT
                            "pass a scalar scale; TILELAB_API=2026-08 allows a tile");
    if (!limits_scales(v) || tl_type_of(instr, DST)->kind != TL_TENSOR)
        return true;
    if (tl_given(instr, TL_MOVE_RELU))
        return tl_refuse_by(v, "scale-tile-options",
                            "a scale tile cannot be used together with relu_pre_mode under API "
                            "2026-08");
    return tl_phase_at(instr, TL_MOVE_PHASE) == TL_NO_PHASE ||
           tl_refuse_by(v, "scale-tile-options",
                        "a scale tile cannot be combined with phase under API 2026-08");
}

bool tl_verify_fixpipe(const tl_verifier *v)
{
    tl_verify_phase(v, TL_MOVE_PHASE);
    if (tl_scales_by_channel(v->instr))
        return check_scale_tile(v) && check_company_of_scale_tile(v) && check_dtypes(v);
    return (!tl_given(v->instr, SCALE) || check_scalar_scale(v)) && check_dtypes(v);
}
