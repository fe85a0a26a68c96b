/* Rules for reductions, sorts and histograms of vector tiles. */
#include <string.h>

#include "rules/checks.h"

#define SUMMED                                                                                     \
    (TL_DT(INT16) | TL_DT(INT32) | TL_DT(INT64) | TL_DT(UINT64) | TL_DT(FP16) | TL_DT(FP32))
#define ROW_FACTORS (TL_DT(INT16) | TL_DT(INT32) | TL_DT(FP16) | TL_DT(FP32))
#define REDUCTIONS "sum prod maximum minimum argmax argmin"
#define OF_ROWS REDUCTIONS " row_sum row_prod row_max row_min row_argmax row_argmin"
#define OF_COLUMNS REDUCTIONS " col_sum col_prod col_max col_min col_argmax col_argmin"

enum { OUT, SRC };
enum { ELEMENTWISE = -1, ROWS, COLUMNS };

static int64_t axis_of(const tl_judge *judge)
{
    int dim = tl_operand_named(judge, "dim");
    if (dim < 0)
        return strncmp(judge->instr->name, "col_", strlen("col_")) == 0 ? COLUMNS : ROWS;
    return tl_given(judge->instr, dim) ? judge->instr->arg[dim].constant : ELEMENTWISE;
}

static void check_row_dtypes(const tl_judge *judge)
{
    if (axis_of(judge) == ROWS)
        tl_check_dtypes(judge);
}

static void check_column_dtypes(const tl_judge *judge)
{
    if (axis_of(judge) == COLUMNS)
        tl_check_dtypes(judge);
}

static void check_row_output(const tl_judge *judge)
{
    const tl_tile_type *out = tl_tile_named(judge, "out");
    if (axis_of(judge) == ROWS && out->layout == TL_DN && out->cols != 1)
        tl_breach(judge, "`%s` is column-major and has %u columns", tl_name_of(judge->instr, 0),
                  out->cols);
}

static void check_has_tmp(const tl_judge *judge)
{
    if (tl_tile_named(judge, "tmp") == NULL)
        tl_breach(judge, "it has no `tmp`");
}

static void check_tmp_like_source(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const tl_tile_type *tmp = tl_tile_named(judge, "tmp"), *like = tl_tile_type_of(instr, SRC);
    if (tmp != NULL &&
        (tmp->dtype != like->dtype || tmp->rows != like->rows || tmp->cols != like->cols))
        tl_breach(judge, "`%s` is %s [%u, %u], but `%s` is %s [%u, %u]",
                  tl_name_of(instr, tl_operand_named(judge, "tmp")), tl_dtype_name(tmp->dtype),
                  tmp->rows, tmp->cols, tl_name_of(instr, SRC), tl_dtype_name(like->dtype),
                  like->rows, like->cols);
}

static void check_byte_filter(const tl_judge *judge)
{
    const tl_tile_type *idx = tl_tile_named(judge, "idx");
    if (judge->instr->dtype == TL_UINT16 && idx->cols != 1)
        tl_breach(judge, "`%s` has %u columns",
                  tl_name_of(judge->instr, tl_operand_named(judge, "idx")), idx->cols);
}

static void check_word_filter(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    const tl_tile_type *src = tl_tile_named(judge, "src"), *idx = tl_tile_named(judge, "idx");
    bool filters = instr->arg[tl_operand_named(judge, "is_msb")].constant == 0;
    if (instr->dtype == TL_UINT32 && filters && idx->cols != src->cols)
        tl_breach(judge, "`%s` has %u columns and `%s` has %u",
                  tl_name_of(instr, tl_operand_named(judge, "idx")), idx->cols,
                  tl_name_of(instr, tl_operand_named(judge, "src")), src->cols);
}

const tl_rule tl_reduction_rules[] = {
    {"reduce-rows-dtype", OF_ROWS,
     "A reduction of rows has a dtype that its reference lists for rows.", TL_INVALID_TYPE,
     TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py, TRowReduce.hpp", .is_fatal = true},
    {"reduce-rows-layout", OF_ROWS, "A column-major result of a reduction of rows has one column.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "TRowReduce.hpp", check_row_output},
    {"reduce-columns-layout", OF_COLUMNS, "The result of a reduction of columns is row-major.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_ISA, "TColReduceOps.hpp", .is_fatal = true},
    {"sum-columns-dtype", "sum col_sum", "A sum of columns takes only the dtypes of a sum of rows.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py", check_column_dtypes,
     "src", SUMMED},
    {"prod-rows-dtype", "prod row_prod", "A product of rows takes no 64-bit elements.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py, TRowProd.hpp", check_row_dtypes,
     "src", ROW_FACTORS},
    {"prod-columns-dtype", "prod col_prod", "A product of columns takes elements of 16 or 32 bits.",
     TL_NOT_SUPPORTED, TL_ALWAYS, TL_FROM_FRONT_END, "block_ops.py, TColProd.hpp",
     check_column_dtypes, "src", ROW_FACTORS | TL_DT(UINT16) | TL_DT(UINT32) | TL_DT(BF16)},
    {"extreme-rows-dtype", "maximum minimum row_max row_min",
     "The extreme of a row is neither UINT16 nor UINT32.", TL_NOT_SUPPORTED, TL_ALWAYS,
     TL_FROM_FRONT_END, "block_ops.py, TRowReduce.hpp", check_row_dtypes, "src lhs",
     SUMMED | TL_DT(INT8) | TL_DT(UINT8)},
    {"extreme-tmp-dtype", "maximum minimum",
     "The temporary tile of `maximum` and `minimum` has the dtype of their data.", TL_INVALID_TYPE,
     TL_SINCE_2026_12, TL_FROM_FRONT_END, "scalar_ops.py", tl_check_same_dtype, "lhs rhs"},
    {"arg-extreme-dtype", "argmax argmin", "`argmax` and `argmin` take FP16 or FP32.",
     TL_INVALID_TYPE, TL_SINCE_2026_12, TL_FROM_FRONT_END, "block_ops.py, argmax.md",
     tl_check_dtypes, "src", TL_DT(FP16) | TL_DT(FP32)},
    {"arg-extreme-tmp", "argmax argmin", "`argmax` and `argmin` are given a temporary tile.",
     TL_INVALID_ARGUMENT, TL_UNTIL_2026_08, TL_FROM_FRONT_END, "block_ops.py", check_has_tmp},
    {"tmp-like-source", "argmax argmin xor",
     "The temporary tile has the dtype and the shape of the source.", TL_INVALID_TYPE,
     TL_UNTIL_2026_08, TL_FROM_MANUAL, "argmax.md, xor.md", check_tmp_like_source},
    {"reduce-tmp", "row_sum row_prod row_max row_min col_sum col_prod col_max col_min",
     "A reduction to values is given a temporary tile.", TL_INVALID_ARGUMENT, TL_SINCE_2026_12,
     TL_FROM_FRONT_END, "block_ops.py", check_has_tmp},

    {"merge-rows", "mrgsort mrgsort2", "The tiles of a merge have one row.", TL_INVALID_SHAPE,
     TL_ALWAYS, TL_FROM_ISA, "TMrgSort.hpp", .is_fatal = true},
    {"mrgsort-block-len", "mrgsort", "`block_len` covers whole records of 8 bytes.",
     TL_INVALID_ARGUMENT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_block_ops.py", .is_fatal = true},
    {"histogram-index", "histogram",
     "The filter of a bottom byte is one column for UINT16, and three rows for UINT32.",
     TL_INVALID_FORMAT, TL_ALWAYS, TL_FROM_UNIT_TEST, "test_block_ops.py, THistogram.hpp",
     .is_fatal = true},
    {"histogram-unused-index", "histogram",
     "For UINT16, `idx` is one column even where the top byte is counted.", TL_INVALID_FORMAT,
     TL_UNTIL_2026_08, TL_FROM_ISA, "THistogram.hpp", check_byte_filter},
    {"histogram-index-width", "histogram", "The filter for UINT32 has the columns of the source.",
     TL_INVALID_SHAPE, TL_ALWAYS, TL_FROM_ISA, "THistogram.hpp", check_word_filter},
    {0},
};
