#include "ir/keywords.h"

#include <string.h>

/* A row applies to the calls that have its successor. The first such row wins. */
static const struct {
    const char *keyword;
    const char *successor;
    const char *example; /* Where more than the name has changed. */
} successors[] = {
    /* Of earlier releases. */
    {"is_transpose", "order", "order=[1, 0] loads the transpose of a 2-D tensor"},
    {"layout", "order", "order=[1, 0] loads the transpose of a 2-D tensor"},
    {"tile_dims", "order", "it lists the tensor's axes that the tile's axes follow"},
    {"pre_quant_scalar", "scale", "it takes the float itself, as in scale=0.5, and not its bits"},
    {"fp_tile", "scale", "it takes the tile in MemorySpace.Scaling"},
    {"indices", "index"},
    {"mask", "preg"},
    {"src", "tile"},
    {"src", "src0"},
    {"dst", "tile"},
    {"src_ptr", "tile"},
    {"dst_ptr", "tile"},
    {"base_ptr", "tile"},
    {"src_ub", "src"},
    {"scalar_or_src", "src"},
    {"max_val", "src1"},
    {"src_true", "src0"},
    {"src_false", "src1"},
    {"alpha", "scalar"},
    {"carry_in", "carry_src"},
    {"borrow_in", "borrow_src"},
    {"ureg", "align_reg"},
    {"index0", "strides", "pass strides alone, by position, one for each enclosing loop"},
    {"stride0", "strides", "pass strides alone, by position, one for each enclosing loop"},

    /* Of neighbouring calls, and of other libraries. */
    {"transpose", "order", "order=[1, 0] loads the transpose of a 2-D tensor"},
    {"axis", "dim"},
    {"offset", "offsets"},
    {"offsets", "offset"},
    {"strides", "stride"},
    {"addr", "addrs"},
    {"addrs", "addr"},
    {"round_mode", "mode"},
};

static bool has_operand(const tl_operand *operands, const char *name)
{
    while (operands->name != NULL && strcmp(operands->name, name) != 0)
        operands++;
    return operands->name != NULL;
}

tl_phrase tl_keyword_hint(const tl_operand *operands, const char *keyword)
{
    tl_phrase hint = {""};
    for (size_t i = 0; i < sizeof successors / sizeof *successors; i++) {
        if (strcmp(successors[i].keyword, keyword) != 0 ||
            !has_operand(operands, successors[i].successor))
            continue;
        tl_phrase_add(&hint, "use `%s`", successors[i].successor);
        if (successors[i].example != NULL)
            tl_phrase_add(&hint, ": %s", successors[i].example);
        return hint;
    }
    tl_phrase_add(&hint, operands->name != NULL ? "it takes" : "it takes no arguments");
    for (int i = 0; operands[i].name != NULL; i++)
        tl_phrase_add(&hint, "%s %s%s", i > 0 ? "," : "", operands[i].is & TL_VARIADIC ? "*" : "",
                      operands[i].name);
    return hint;
}
