/* The caller's floating-point mode neither changes results nor is changed. */
#include <fenv.h>
#include <stdint.h>
#include <string.h>
#include <tilelab.h>

#include "helpers/check.h"

/* ---- The mode as the hardware holds it: controls and sticky flags ---- */

#ifdef __x86_64__
enum { FLUSH_OUTPUTS = 0x8000, FLUSH_INPUTS = 0x40, DEFAULT_NAN = 0 };

static uint64_t whole_mode(void)
{
    uint16_t control = 0, status = 0;
    __asm__ volatile("fnstcw %0\n\tfnstsw %1" : "=m"(control), "=m"(status));
    return (uint64_t)control << 48 | (uint64_t)(status & 0xFF) << 32 | __builtin_ia32_stmxcsr();
}

static void set_controls(unsigned bits) { __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | bits); }
#else
enum { FLUSH_OUTPUTS = 1 << 24, FLUSH_INPUTS = 1 << 19, DEFAULT_NAN = 1 << 25 };

static uint64_t whole_mode(void)
{
    uint64_t control = 0, status = 0;
    __asm__ volatile("mrs %0, fpcr\n\tmrs %1, fpsr" : "=r"(control), "=r"(status));
    return control << 32 | status;
}

static void set_controls(unsigned bits)
{
    __asm__ volatile("msr fpcr, %0" : : "r"(whole_mode() >> 32 | bits));
}
#endif

static const struct {
    const char *name;
    int rounding;
    unsigned controls;
    int traps, flags;
} modes[] = {
    /* The first launch starts the helper threads, which inherit a mode. */
    {"all at once", FE_UPWARD, FLUSH_OUTPUTS | FLUSH_INPUTS | DEFAULT_NAN, FE_ALL_EXCEPT},
    {"default", FE_TONEAREST},
    {"upward", FE_UPWARD},
    {"downward", FE_DOWNWARD},
    {"toward zero", FE_TOWARDZERO},
    {"flushed outputs", FE_TONEAREST, FLUSH_OUTPUTS},
    {"flushed inputs", FE_TONEAREST, FLUSH_INPUTS},
    {"traps", FE_TONEAREST, .traps = FE_ALL_EXCEPT},
    {"some flags", FE_TONEAREST, .flags = FE_DIVBYZERO | FE_UNDERFLOW},
    {"all flags", FE_DOWNWARD, .flags = FE_ALL_EXCEPT},
};

static const char *mode_name;
static uint64_t callers_mode;
static tl_report *report;

static void enter_mode(size_t index)
{
    fesetenv(FE_DFL_ENV);
    fesetround(modes[index].rounding);
    feraiseexcept(modes[index].flags);
    set_controls(modes[index].controls);
#ifdef __GLIBC__
    feenableexcept(modes[index].traps); /* Most Arm cores have none. */
#endif
    mode_name = modes[index].name;
    callers_mode = whole_mode();
}

#define EXPECT(condition) CHECK_MSG(condition, "%s: %s", mode_name, #condition)

static bool succeeded(bool result)
{
    EXPECT(whole_mode() == callers_mode);
    return CHECK_MSG(result, "%s: %s", mode_name, result ? "" : tl_report_error(report)->text);
}

static tl_program *load(const char *text)
{
    tl_program *program = tl_program_load(text, strlen(text), report);
    succeeded(program != NULL);
    return program;
}

static tl_arg matrix(uint32_t *bits, const int64_t *shape)
{
    return (tl_arg){.kind = TL_ARG_ARRAY, .array = {bits, TL_FP32, 2, shape}};
}

/* ---- Arithmetic, in bits, so that the test itself computes nothing ---- */

enum { LANES = 8, BLOCKS = 512 };

static const uint32_t addends[3][LANES] = {
    /* Ties down and up, subnormals, overflow, inf - inf, a cancellation and a subnormal result. */
    {0x3F800000, 0x3F800001, 0xBF800000, 1, 0x7F7FFFFF, 0x7F800000, 0x3F800000, 0x00800001},
    {0x33800000, 0x33800000, 0xB3800000, 2, 0x7F7FFFFF, 0xFF800000, 0xBF800000, 0x80800000},
    {0x3F800000, 0x3F800002, 0xBF800000, 3, 0x7F800000, 0x7FC00000, 0x00000000, 1},
};

static bool are_sums(const uint32_t *row)
{
    bool same = true;
    for (int i = 0; i < LANES; i++)
        same &= addends[2][i] == 0x7FC00000 ? row[i] << 1 > 0xFF000000 : row[i] == addends[2][i];
    return same;
}

static const char sum_ir[] = "tilelab-ir 1\nkernel \"sum\"\n"
                             "%x = tensor DT_FP32, [2, 8]\n%out = tensor DT_FP32, [-1, 8]\n"
                             "core vector\n"
                             "%row = tile.type [1, 8], DT_FP32\n"
                             "%a = make_tile %row, addr=0\n%b = make_tile %row, addr=32\n"
                             "load %a, %x, [0, 0]\nload %b, %x, [1, 0]\n"
                             "add %a, %a, %b\n"
                             "%block = get_block_idx\nstore %out, %a, [%block, 0]\n";

static void test_blocks_on_every_thread(tl_isa isa)
{
    static uint32_t x[2][LANES], out[BLOCKS][LANES];
    tl_program *program = load(sum_ir);
    tl_arg args[] = {matrix(*x, (int64_t[]){2, LANES}), matrix(*out, (int64_t[]){BLOCKS, LANES})};
    tl_options options = {.check = TL_CHECK_OFF, .isa = isa, .threads = 3};

    memcpy(x, addends, sizeof x);
    memset(out, 0, sizeof out);
    succeeded(tl_launch(program, BLOCKS, args, 2, &options, report));
    for (int block = 0; block < BLOCKS; block++)
        EXPECT(are_sums(out[block]));
    tl_program_free(program);
}

static void test_single_op(tl_isa isa)
{
    const int64_t shape[] = {1, LANES};
    uint32_t x[2][LANES], out[LANES] = {0};
    tl_arg operands[] = {matrix(out, shape), matrix(x[0], shape), matrix(x[1], shape)};

    memcpy(x, addends, sizeof x);
    succeeded(tl_run_op("add", operands, 3, &(tl_options){.isa = isa}, report));
    EXPECT(are_sums(out));
}

/* ---- Numbers that are read, narrowed and printed ---- */

static const struct {
    double value;
    const char *text;
    uint32_t bits;
} numbers[] = {
    {0.1, "0.1", 0x3DCCCCCD},
    {0.7, "0.7", 0x3F333333},
    {1e-40, "1e-40", 0x000116C2},
    /* As doubles these are ties between two floats, so one more ulp either way would show. */
    {0x1.000001p0, "1.0000000596046448", 0x3F800000},
    {0x1.000003p0, "1.0000001788139343", 0x3F800002},
};

static void test_literal_argument_and_operand(size_t index)
{
    char text[256];
    uint32_t out[LANES] = {0}, zeros[LANES] = {0};
    const int64_t shape[] = {1, LANES};
    tl_arg number = {.kind = TL_ARG_FLOAT, .f = numbers[index].value};

    (void)snprintf(text, sizeof text,
                   "tilelab-ir 1\nkernel \"put\"\n%%out = tensor DT_FP32, [1, 8]\n"
                   "%%v = scalar DT_FP32\ncore vector\nsetval %%out, 0, %s\nsetval %%out, 1, %%v\n",
                   numbers[index].text);
    tl_program *program = load(text);
    succeeded(tl_launch(program, 1, (tl_arg[]){matrix(out, shape), number}, 2, NULL, report));
    EXPECT(out[0] == numbers[index].bits);
    EXPECT(out[1] == numbers[index].bits);
    tl_program_free(program);

    tl_arg operands[] = {matrix(out, shape), matrix(zeros, shape), number};
    succeeded(tl_run_op("add", operands, 3, NULL, report));
    EXPECT(out[7] == numbers[index].bits);
}

static void test_refusals(void)
{
    static const char text[] = "tilelab-ir 1\nkernel \"k\"\n%v = scalar DT_INT32\ncore vector\n"
                               "%c = scalar.add 1e999, 1e-999\n";
    tl_program *program = tl_program_load(text, (size_t)(strstr(text, "%c") - text), report);

    EXPECT(!tl_launch(program, 1, &(tl_arg){.kind = TL_ARG_FLOAT, .f = 0.1}, 1, NULL, report));
    EXPECT(strstr(tl_report_error(report)->message, "0.1") != NULL);
    tl_program_free(program);
    tl_program_free(tl_program_load(text, strlen(text), report));
    EXPECT(whole_mode() == callers_mode);
}

/* ---- Callbacks are the caller's code ---- */

static char printed[64];

/* Leaves another mode behind, which is the caller's from then on. */
static void print_and_round_up(void *context, const char *text, size_t size)
{
    EXPECT(whole_mode() == callers_mode && context == printed);
    strncat(printed, text, size);
    fesetround(FE_UPWARD);
    callers_mode = whole_mode();
}

static bool stop(void *context)
{
    EXPECT(whole_mode() == callers_mode && context == printed);
    return true;
}

static void test_callbacks(void)
{
    tl_program *program = load("tilelab-ir 1\nkernel \"talk\"\ncore vector\n"
                               "printf \"%.1f %.1f \", 0.25, 0.75\nprintf \"%.0f\", 2.5\n"
                               "again:\njump again\n");
    tl_options options = {.print = print_and_round_up, .interrupted = stop, .context = printed};

    printed[0] = 0;
    EXPECT(!tl_launch(program, 1, NULL, 0, &options, report));
    EXPECT(whole_mode() == callers_mode);
    EXPECT(strcmp(printed, "0.2 0.8 2") == 0);
    tl_program_free(program);
}

int main(void)
{
    report = tl_report_new();
    for (size_t mode = 0; mode < sizeof modes / sizeof *modes; mode++) {
        enter_mode(mode);
        for (tl_isa isa = TL_ISA_BASELINE; tl_isa_available(isa); isa++) {
            test_blocks_on_every_thread(isa);
            test_single_op(isa);
        }
        for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
            test_literal_argument_and_operand(i);
        test_refusals();
        test_callbacks();
    }
    fesetenv(FE_DFL_ENV);
    tl_report_free(report);
    return check_status();
}
