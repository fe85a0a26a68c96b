/* Ops whose tiles need care in tl_run_op, on arrays whose rows are no multiple of 32 bytes. */
#include <string.h>
#include <tilelab.h>

#include "helpers/check.h"

static tl_report *report;

#define MATRIX(values, type)                                                                       \
    {                                                                                              \
        .kind = TL_ARG_ARRAY,                                                                      \
        .array = {.data = (values),                                                                \
                  .dtype = (type),                                                                 \
                  .rank = 2,                                                                       \
                  .shape = (int64_t[]){sizeof(values) / sizeof *(values),                          \
                                       sizeof *(values) / sizeof **(values)}}                      \
    }

static void run(const char *name, const tl_arg *operands, size_t count)
{
    if (!tl_run_op(name, operands, count, &(tl_options){.check = TL_CHECK_ERROR}, report))
        CHECK_MSG(false, "%s", tl_report_error(report)->text);
}

static void test_indices_count_over_the_array(void)
{
    int32_t table[2][3] = {{10, 11, 12}, {13, 14, 15}}, indices[1][3] = {{5, 3, 1}}, out[1][3];
    tl_arg all = MATRIX(table, TL_INT32), some = MATRIX(out, TL_INT32),
           at = MATRIX(indices, TL_INT32);

    run("gather", (tl_arg[]){some, all, at}, 3);
    CHECK(memcmp(out, (int32_t[]){15, 13, 11}, sizeof out) == 0);
    run("scatter", (tl_arg[]){all, some, at}, 3);
    CHECK(memcmp(table, (int32_t[]){0, 11, 0, 13, 0, 15}, sizeof table) == 0);
}

static void test_search_takes_columns(void)
{
    uint32_t src[2][3] = {{7, 1, 7}, {2, 9, 7}}, wanted[2][1] = {{7}, {9}};
    uint32_t found[2][2] = {{0}}, bytes[2][1] = {{0}};

    run("gather",
        (tl_arg[]){MATRIX(found, TL_UINT32), MATRIX(src, TL_UINT32), MATRIX(wanted, TL_UINT32),
                   MATRIX(bytes, TL_UINT32), MATRIX(src, TL_UINT32)},
        5);
    CHECK(found[0][0] == 0 && found[0][1] == 2 && found[1][0] == 65); /* A row counts as 64. */
    CHECK(bytes[0][0] == 8 && bytes[1][0] == 4);
}

static void test_histogram_takes_a_column(void)
{
    uint16_t src[2][3] = {{0x0105, 0x0107, 0x0205}, {0x0105, 0x0203, 0x0204}};
    uint8_t top[2][1] = {{1}, {2}};
    uint32_t counts[2][256] = {{0}};

    run("histogram",
        (tl_arg[]){MATRIX(counts, TL_UINT32),
                   MATRIX(src, TL_UINT16),
                   MATRIX(top, TL_UINT8),
                   {.kind = TL_ARG_INT, .keyword = "is_msb"}},
        4);
    CHECK(counts[0][4] == 0 && counts[0][5] == 1 && counts[0][255] == 2);
    CHECK(counts[1][2] == 0 && counts[1][3] == 1 && counts[1][255] == 2);
}

static void test_fillpad_takes_its_value(void)
{
    int8_t src[1][2] = {{1, 2}}, out[2][3] = {{0}};

    run("fillpad",
        (tl_arg[]){MATRIX(out, TL_INT8),
                   MATRIX(src, TL_INT8),
                   {.kind = TL_ARG_WORD, .word = "FillPadMode.EXPAND", .keyword = "mode"},
                   {.kind = TL_ARG_WORD, .word = "TilePad.max", .keyword = "pad"}},
        4);
    CHECK(memcmp(out, (int8_t[]){1, 2, 127, 127, 127, 127}, sizeof out) == 0);
}

int main(void)
{
    report = tl_report_new();
    test_indices_count_over_the_array();
    test_search_takes_columns();
    test_histogram_takes_a_column();
    test_fillpad_takes_its_value();
    tl_report_free(report);
    return check_status();
}
