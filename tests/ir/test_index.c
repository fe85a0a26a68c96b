/* Regions, def-use and the printer, on one small program. */
#include <stdlib.h>
#include <string.h>

#include "helpers/check.h"
#include "ir/print.h"

static const char ir[] = "tilelab-ir 1\n"
                         "kernel \"odd\"\n"
                         "%out = tensor DT_INT64, [8]\n"
                         "core vector\n"
                         "section.begin\n"                       /* 0 */
                         "%i.1 = range.enter 0, 8, 1, done\n"    /* 1 */
                         "again:\n"                              /* */
                         "%odd = scalar.and %i.1, 1\n"           /* 2 */
                         "jump.unless %odd, even\n"              /* 3 */
                         "setval %out, [%i.1], %odd\n"           /* 4 */
                         "jump next\n"                           /* 5 */
                         "even:\n"                               /* */
                         "printf \"%d;\", %i.1\n"                /* 6 */
                         "next:\n"                               /* */
                         "%i.1 = range.next %i.1, 8, 1, again\n" /* 7 */
                         "done:\n"
                         "section.end\n";

static const char printed[] =
    "tilelab-ir 1\n"
    "kernel \"odd\", auto_mutex=1, api=\"2026-12\", padded_rows=0, ai_cpu=0\n"
    "%out = tensor DT_INT64, [8], Layout.ND\n"
    "core vector\n"
    "  section.begin\n"
    "    %i.1 = range.enter 0, 8, 1, L8  # a scalar of DT_INT64\n"
    "L2:\n"
    "      %odd.5 = scalar.and %i.1, 1  # a scalar of DT_INT64\n"
    "      jump.unless %odd.5, L6\n"
    "        setval %out, [%i.1], %odd.5\n"
    "        jump L7\n"
    "L6:\n"
    "        printf \"%d;\", %i.1, loc=False\n"
    "L7:\n"
    "      %i.1 = range.next %i.1, 8, 1, L2  # a scalar of DT_INT64\n"
    "L8:\n"
    "    section.end\n"
    "  # return\n";

static bool is_region(const tl_region *region, tl_region_kind kind, uint32_t first, uint32_t last)
{
    return region != NULL && region->kind == kind && region->first == first && region->last == last;
}

/* The positions of the sites' instructions, as digits. */
static tl_phrase positions(const tl_body *body, const tl_site *site)
{
    tl_phrase digits = {""};
    for (; site != NULL; site = site->next)
        tl_phrase_add(&digits, "%td", site->instr - body->code);
    return digits;
}

int main(void)
{
    tl_program *program = tl_program_load(ir, strlen(ir), NULL);
    if (!CHECK(program != NULL))
        return check_status();
    const tl_body *body = &program->body[TL_VECTOR_CORE];
    const tl_instr *code = body->code;

    CHECK(code[0].region == NULL && is_region(code[0].opened, TL_SECTION, 1, 8));
    CHECK(is_region(code[2].region, TL_LOOP, 2, 7) && code[2].region->parent == code[0].opened);
    CHECK(is_region(code[4].region, TL_BRANCH, 4, 5) && is_region(code[6].region, TL_BRANCH, 6, 6));
    CHECK(code[6].region->parent == code[2].region);

    const tl_register *counter = code[1].result[0];
    CHECK(strcmp(positions(body, counter->definitions).text, "17") == 0);
    CHECK(strcmp(positions(body, counter->uses).text, "2467") == 0);
    CHECK(counter->uses->next->index == 1);

    tl_text text = {0};
    tl_print_program(&text, program);
    CHECK_MSG(strcmp(text.data, printed) == 0, "printed:\n%s", text.data);
    free(text.data);
    tl_program_free(program);
    return check_status();
}
