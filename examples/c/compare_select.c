/* The larger of two arrays, by `gt` and `select`, without Python. */
#include <stdio.h>
#include <stdlib.h>
#include <tilelab.h>

enum { ROWS = 2, COLS = 16, MASK_COLS = (COLS + 7) / 8 };

static tl_arg matrix(void *data, tl_dtype dtype, const int64_t shape[2])
{
    return (tl_arg){.kind = TL_ARG_ARRAY,
                    .array = {.data = data, .dtype = dtype, .rank = 2, .shape = shape}};
}

static void print_row(const char *label, const float row[COLS])
{
    printf("%-5s", label);
    for (int col = 0; col < COLS; col++)
        printf("%3g", row[col]);
    printf("\n");
}

/* A mask has one bit per element, lowest bit first. */
static void print_bits(const char *label, const uint8_t row[MASK_COLS])
{
    printf("%-5s", label);
    for (int col = 0; col < COLS; col++)
        printf("%3d", row[col / 8] >> col % 8 & 1);
    printf("\n");
}

int main(void)
{
    float a[ROWS][COLS], b[ROWS][COLS], out[ROWS][COLS] = {{0}}, tmp[ROWS][COLS] = {{0}};
    uint8_t mask[ROWS][MASK_COLS] = {{0}};

    for (int row = 0; row < ROWS; row++) {
        for (int col = 0; col < COLS; col++) {
            a[row][col] = (float)(col * (row + 3) % 10);
            b[row][col] = (float)(4 + row);
        }
    }

    const int64_t shape[] = {ROWS, COLS}, mask_shape[] = {ROWS, MASK_COLS};
    tl_arg lhs = matrix(a, TL_FP32, shape), rhs = matrix(b, TL_FP32, shape);
    tl_arg bits = matrix(mask, TL_UINT8, mask_shape);
    tl_arg gt[] = {bits, lhs, rhs};
    tl_arg select[] = {matrix(out, TL_FP32, shape), bits, lhs, rhs, matrix(tmp, TL_FP32, shape)};

    tl_report *report = tl_report_new();
    if (!report)
        return EXIT_FAILURE;
    bool ok = tl_run_op("gt", gt, 3, NULL, report) && tl_run_op("select", select, 5, NULL, report);
    if (!ok)
        fprintf(stderr, "%s\n", tl_report_error(report)->text);
    tl_report_free(report);

    for (int row = 0; ok && row < ROWS; row++) {
        printf("row %d\n", row);
        print_row("a", a[row]);
        print_row("b", b[row]);
        print_bits("a > b", mask[row]);
        print_row("out", out[row]);
    }
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
