/* Rules for moves and inserts from Vec to Vec or Mat, and for the paths of all moves. */
#include <inttypes.h>

#include "machine/fractal.h"
#include "rules/checks.h"

enum { DST, SRC, OFFSET };

#define FP4 (TL_DT(FP4E2M1) | TL_DT(FP4E1M2))
#define CUBE_DTYPES (TL_DT(INT8) | TL_FLOATS | TL_BYTE_FLOATS | FP4)
#define WINDOW_DTYPES (CUBE_DTYPES | TL_DT(INT32))

/* The device's instruction that PyPTO picks for the call. */
typedef enum move_kind { ELSEWHERE, WHOLE, EXTRACT, INSERT } move_kind;

typedef struct move {
    move_kind kind; /* ELSEWHERE unless the source is in Vec. */
    const tl_tile_type *dst;
    const tl_tile_type *src;
} move;

static bool are_transposes(const tl_tile_type *a, const tl_tile_type *b)
{
    return tl_is_fractal(a->layout) == tl_is_fractal(b->layout) &&
           tl_is_turned(a->layout) != tl_is_turned(b->layout);
}

static move_kind kind_of(const tl_judge *judge, const tl_tile_type *dst, const tl_tile_type *src)
{
    if (src->space != TL_VEC || judge->program->padded_rows)
        return ELSEWHERE;
    if (tl_lists_name("insert", judge->instr->name))
        return INSERT;
    bool turns = are_transposes(dst, src);
    uint32_t rows = turns ? dst->cols : dst->rows, cols = turns ? dst->rows : dst->cols;
    bool has_offset = tl_given(judge->instr, OFFSET);
    bool inserts = rows == src->rows && cols == src->cols
                       ? turns && dst->space == TL_MAT
                       : has_offset && rows >= src->rows && cols >= src->cols;
    if (inserts)
        return INSERT;
    return has_offset ? EXTRACT : WHOLE;
}

static move move_of(const tl_judge *judge)
{
    const tl_tile_type *dst = tl_tile_type_of(judge->instr, DST);
    const tl_tile_type *src = tl_tile_type_of(judge->instr, SRC);
    return (move){kind_of(judge, dst, src), dst, src};
}

static bool is_window(move m) { return m.kind == EXTRACT || m.kind == INSERT; }

static bool makes_nz(move m)
{
    return m.kind == WHOLE && m.dst->space == TL_VEC && m.src->layout == TL_ND &&
           m.dst->layout == TL_NZ;
}

/* A column that names no layout is DN here, but PyPTO's tables may see it as ND. */
static bool is_nd_or_nz(const tl_tile_type *tile)
{
    return tile->layout == TL_ND || tile->layout == TL_NZ || tile->has_default_layout;
}

static bool keeps_layout(move m)
{
    return is_nd_or_nz(m.src) && is_nd_or_nz(m.dst) &&
           (m.src->layout == TL_NZ) == (m.dst->layout == TL_NZ);
}

static void report_layouts(const tl_judge *judge, move m)
{
    tl_breach(judge, "`%s` has layout %s and `%s` has %s", tl_name_of(judge->instr, DST),
              tl_layout_names[m.dst->layout], tl_name_of(judge->instr, SRC),
              tl_layout_names[m.src->layout]);
}

static void report_shapes(const tl_judge *judge, move m)
{
    tl_breach(judge, "`%s` is [%u, %u] and `%s` is [%u, %u]", tl_name_of(judge->instr, DST),
              m.dst->rows, m.dst->cols, tl_name_of(judge->instr, SRC), m.src->rows, m.src->cols);
}

static void check_whole_layouts(const tl_judge *judge)
{
    move m = move_of(judge);
    if (m.kind == WHOLE && m.dst->space == TL_VEC && !keeps_layout(m) && !makes_nz(m))
        report_layouts(judge, m);
}

static void check_window_layouts(const tl_judge *judge)
{
    move m = move_of(judge);
    if (is_window(m) && m.dst->space == TL_VEC && !keeps_layout(m))
        report_layouts(judge, m);
}

static void check_l1_source(const tl_judge *judge)
{
    move m = move_of(judge);
    if (m.kind != ELSEWHERE && m.dst->space == TL_MAT && !is_nd_or_nz(m.src))
        report_layouts(judge, m);
}

/* One row, or one strip of 32 bytes, is laid out alike in ND and in NZ. */
static void check_l1_fractals(const tl_judge *judge)
{
    move m = move_of(judge);
    if (m.kind != ELSEWHERE && m.dst->space == TL_MAT && m.src->layout == TL_ND &&
        tl_is_fractal(m.dst->layout) && m.src->rows > 1 &&
        m.src->cols * tl_dtype_bits(m.src->dtype) > TL_BLOCK_BYTES * 8)
        report_layouts(judge, m);
}

static void check_whole_dtype(const tl_judge *judge)
{
    move m = move_of(judge);
    if (m.kind == WHOLE && m.dst->space == TL_VEC && !makes_nz(m))
        tl_check_dtypes(judge);
}

static void check_nz_dtype(const tl_judge *judge)
{
    if (makes_nz(move_of(judge)))
        tl_check_dtypes(judge);
}

static void check_window_dtype(const tl_judge *judge)
{
    move m = move_of(judge);
    if (m.kind == INSERT || (m.kind == EXTRACT && m.dst->space == TL_VEC))
        tl_check_dtypes(judge);
}

static void check_l1_dtype(const tl_judge *judge)
{
    move m = move_of(judge);
    if ((m.kind == WHOLE || m.kind == EXTRACT) && m.dst->space == TL_MAT)
        tl_check_dtypes(judge);
}

static void check_whole_shapes(const tl_judge *judge)
{
    move m = move_of(judge);
    bool same = m.dst->rows == m.src->rows && m.dst->cols == m.src->cols;
    bool turned = m.dst->rows == m.src->cols && m.dst->cols == m.src->rows;
    if (m.kind == WHOLE && !same && !turned)
        report_shapes(judge, m);
}

static void check_extract_shapes(const tl_judge *judge)
{
    move m = move_of(judge);
    if (m.kind == EXTRACT && (m.dst->rows > m.src->rows || m.dst->cols > m.src->cols))
        report_shapes(judge, m);
}

static void check_insert_shapes(const tl_judge *judge)
{
    move m = move_of(judge);
    bool is_higher = m.src->layout == TL_ND && m.src->rows > m.dst->rows;
    if (m.kind == INSERT && m.dst->space == TL_VEC && (is_higher || m.src->cols > m.dst->cols))
        report_shapes(judge, m);
}

static void check_column_offset(const tl_judge *judge)
{
    move m = move_of(judge);
    if (!is_window(m) || !tl_given(judge->instr, OFFSET))
        return;
    const tl_value *column = &judge->instr->arg[OFFSET].items[1];
    int64_t unit = TL_BLOCK_BYTES * 8 / tl_dtype_bits(m.src->dtype);
    bool copies_blocks = m.dst->space == TL_MAT || m.src->layout == TL_NZ ||
                         (m.kind == EXTRACT && tl_dtype_in(m.src->dtype, FP4));
    if (copies_blocks && column->reg->constant && column->constant % unit != 0)
        tl_breach(judge,
                  "the column offset is %" PRId64 ", but must be a multiple of %" PRId64 " for %s",
                  column->constant, unit, tl_dtype_name(m.src->dtype));
}

const tl_rule tl_vec_move_rules[] = {
    {"move-path", "move insert",
     "A move leads from Vec or Acc to Vec or Mat, or from Mat to a buffer that feeds the cube; an "
     "insert does not start in Mat.",
     TL_INVALID_OPERATION, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"move-same-dtype", "move insert",
     "A move that does not start in Acc or end in Bias or Scaling keeps the dtype.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", .is_fatal = true},
    {"acc-only-option", "move insert store store_tile",
     "`relu_pre_mode`, `scale`, `phase` and `acc_to_vec_mode` are only for a source in Acc.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_block_ops.py", .is_fatal = true},
    {"move-from-fractal", "move insert",
     "Within Vec, a fractal tile moves only to a tile of its own layout.", TL_INVALID_FORMAT,
     TL_ALWAYS, TL_FROM_UNIT_TEST, "test_block_ops.py", .is_fatal = true},
    {"move-vec-layouts", "move", "Within Vec, a move goes from ND to ND or NZ, or from NZ to NZ.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_block_ops.py", check_whole_layouts,
     .hint = "reinterpret a DN tile as its ND transpose"},
    {"move-window-layouts", "move insert",
     "Within Vec, an offset needs two ND tiles or two NZ tiles.", TL_INVALID_TYPE, TL_ALWAYS,
     TL_FROM_UNIT_TEST, "test_block_ops.py", check_window_layouts,
     .hint = "change the layout first, by a pl.move without an offset"},
    {"move-to-l1-layout", "move insert", "What goes from Vec to Mat has layout ND or NZ.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_l1_source},
    {"move-to-l1-fractals", "move insert",
     "On the way from Vec to Mat, the rows of an ND tile do not become fractals.",
     TL_INVALID_FORMAT, TL_SINCE_2026_12, TL_FROM_MANUAL, "move.md", check_l1_fractals,
     .hint = "pl.move it to an NZ tile in Vec first"},
    {"move-vec-dtype", "move",
     "Within Vec, a move takes no BOOL, no 64-bit integers, and of the 4-bit dtypes only FP4E2M1 "
     "and FP4E1M2.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_block_ops.py", check_whole_dtype,
     "src_tile", WINDOW_DTYPES | (TL_INTS & ~(TL_DT(INT64) | TL_DT(UINT64))),
     "reinterpret both tiles as a dtype that it takes"},
    {"move-to-nz-dtype", "move",
     "A move from ND to NZ takes INT8, UINT8, INT32 and the floats, but not FP8E8M0.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TMov.hpp", check_nz_dtype, "src_tile",
     (WINDOW_DTYPES | TL_DT(UINT8)) & ~TL_DT(FP8E8M0),
     "reinterpret both tiles as a dtype that it takes"},
    {"move-window-dtype", "move insert",
     "An insert from Vec, and a move with an offset within Vec, take INT8, INT32 and the floats.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TInsert.hpp, TExtract.hpp", check_window_dtype,
     "src_tile", WINDOW_DTYPES, "reinterpret both tiles as a dtype that it takes"},
    {"move-to-l1-dtype", "move",
     "A move from Vec to Mat takes INT8 and the floats, unless it is an insert into a larger tile.",
     TL_INVALID_TYPE, TL_ALWAYS, TL_FROM_ISA, "TMov.hpp, TExtract.hpp", check_l1_dtype, "src_tile",
     CUBE_DTYPES, "reinterpret both tiles as a dtype that it takes"},
    {"move-vec-shapes", "move",
     "Without an offset, a move from Vec joins tiles that are declared with one shape, or with its "
     "transpose.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_whole_shapes,
     .hint = "pass offset=[0, 0]"},
    {"move-window-shapes", "move", "With an offset, one tile's declared shape holds the other's.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py", check_extract_shapes,
     .hint = "pl.insert goes by the source's valid shape"},
    {"insert-vec-shapes", "insert",
     "Within Vec, the source of an insert is declared no wider than the destination, and if it is "
     "ND no higher.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "TInsert.hpp", check_insert_shapes},
    {"move-column-offset", "move insert",
     "A constant column offset is a multiple of 32 bytes from Vec to Mat, between NZ tiles, and "
     "out of a 4-bit tile.",
     TL_INVALID_VAL, TL_SINCE_2026_12, TL_FROM_UNIT_TEST, "test_block_ops.py", check_column_offset},
    {0},
};
