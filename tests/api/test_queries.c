/* What the public API tells about a program and about a tensor list. */
#include <string.h>
#include <tilelab.h>

#include "helpers/check.h"

#define HEAD "tilelab-ir 1\nkernel \"k\"\n%x = pointer DT_FP32\n"

static tl_program *load(const char *text)
{
    tl_program *program = tl_program_load(text, strlen(text), NULL);
    CHECK_MSG(program != NULL, "this does not load: %s", text);
    return program;
}

static void test_cores_and_blocks(void)
{
    static const struct {
        const char *ir;
        tl_cores cores;
        int64_t within_5_and_9, within_9_vector, within_1_vector;
    } cases[] = {
        {HEAD "core vector\n", {0, 1}, 9, 9, 1},
        {HEAD "core cube\n", {1, 0}, 5, INT64_MAX, INT64_MAX},
        {HEAD "core cube\ncore vector\n", {1, 2}, 4, 4, 0},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tl_program *program = load(cases[i].ir);
        tl_cores cores = tl_program_cores(program);
        CHECK(cores.cube == cases[i].cores.cube && cores.vector == cases[i].cores.vector);
        CHECK(tl_program_max_blocks(program, (tl_cores){5, 9}) == cases[i].within_5_and_9);
        CHECK(tl_program_max_blocks(program, (tl_cores){.vector = 9}) == cases[i].within_9_vector);
        CHECK(tl_program_max_blocks(program, (tl_cores){.vector = 1}) == cases[i].within_1_vector);
        CHECK(tl_program_max_blocks(program, (tl_cores){0}) == INT64_MAX);
        CHECK(tl_program_max_blocks(program, (tl_cores){-1, -1}) == 0);
        tl_program_free(program);
    }
    CHECK(tl_program_cores(NULL).vector == 0 && tl_program_max_blocks(NULL, (tl_cores){1, 1}) == 0);
}

static bool follows(const char *text)
{
    tl_program *program = load(text);
    bool answer = tl_program_follows_tensor_lists(program);
    tl_program_free(program);
    return answer;
}

static void test_following_tensor_lists(void)
{
    CHECK(follows(HEAD "core vector\n%p = dynamic_input_ptr %x, 0\n"));
    CHECK(follows(HEAD "core vector\ncore cube\n%p = dynamic_input_ptr %x, 0\n"));
    CHECK(!follows(HEAD "core vector\n%n = dynamic_input_dim %x, 0, 0\n"));
    CHECK(!follows(HEAD "core vector\n# %p = dynamic_input_ptr %x, 0\n"));
    CHECK(!tl_program_follows_tensor_lists(NULL));
}

static void test_listed_addresses(void)
{
    const uint64_t two = UINT64_C(2) << 32;
    const uint64_t bare[] = {24, two, UINT32_MAX, 0x1000, 0x2000};
    const uint64_t shaped[] = {40, two | 1, 7, 0, 9, 0x3000, 0x4000};
    const uint64_t misplaced[] = {32, two, UINT32_MAX, 0x1000, 0x2000};
    const uint64_t huge[] = {24, UINT64_MAX, 0, 0};
    uint64_t found[2] = {0};

    CHECK(tl_tensor_list_addresses(bare, sizeof bare, NULL, 0) == 2);
    CHECK(tl_tensor_list_addresses(bare, sizeof bare, found, 1) == 2);
    CHECK(found[0] == 0x1000 && found[1] == 0);
    CHECK(tl_tensor_list_addresses(shaped, sizeof shaped, found, 2) == 2);
    CHECK(found[0] == 0x3000 && found[1] == 0x4000);
    const size_t whole = sizeof shaped;
    for (size_t size = 0; size < whole; size++)
        CHECK(tl_tensor_list_addresses(shaped, size, found, 2) == 0);
    CHECK(tl_tensor_list_addresses(misplaced, sizeof misplaced, found, 2) == 0);
    CHECK(tl_tensor_list_addresses(huge, sizeof huge, found, 2) == 0);
    CHECK(tl_tensor_list_addresses(NULL, 64, found, 2) == 0);
}

static void test_assumptions_and_rules_of_launches(void)
{
    tl_program *program = load(HEAD "core vector\n%n = get_block_num\n");
    tl_report *report = tl_report_new();
    tl_launch_form plain = {.traits = TL_LAUNCH_PLAIN};
    tl_options options = {0};
    tl_arg none = {TL_ARG_NONE};

    CHECK(tl_launch_block_count(program, &plain, &options) == 1);
    CHECK(tl_options_choice(&options, 0) == NULL);
    CHECK(!tl_options_set(&options, "assume", "plain-call=all-cores,ne-nan=maybe", report));
    CHECK(options.assumed == 0);
    CHECK(tl_options_set(&options, "assume", "plain-call=all-cores", report));
    CHECK(tl_launch_block_count(program, &plain, &options) == 64);
    CHECK(tl_launch_as(program, &plain, &none, 1, &options, report));
    const tl_assumption *assumed = tl_report_assumption(report, 0);
    CHECK(tl_report_assumption_count(report) == 1 && tl_report_finding_count(report) == 0);
    CHECK(assumed != NULL && strcmp(assumed->choice, "all-cores") == 0);

    CHECK(tl_check_launch(program, 65, &none, 1, report));
    CHECK(tl_report_finding_count(report) == 1 && tl_report_assumption_count(report) == 0);
    options.assumed = UINT64_MAX;
    CHECK(!tl_launch(program, 1, &none, 1, &options, report));
    tl_report_free(report);
    tl_program_free(program);
}

int main(void)
{
    test_cores_and_blocks();
    test_following_tensor_lists();
    test_listed_addresses();
    test_assumptions_and_rules_of_launches();
    return check_status();
}
