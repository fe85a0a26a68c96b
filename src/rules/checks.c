#include "rules/checks.h"

#include <math.h>
#include <string.h>

#include "ir/types.h"

int tl_operand_named(const tl_judge *judge, const char *name)
{
    for (int i = 0; tl_operand_of(judge->instr, i)->name != NULL; i++)
        if (strcmp(tl_operand_of(judge->instr, i)->name, name) == 0)
            return i;
    return -1;
}

const tl_type *tl_type_named(const tl_judge *judge, const char *name)
{
    int i = tl_operand_named(judge, name);
    return i >= 0 && judge->instr->arg[i].form == TL_REGISTER ? tl_type_of(judge->instr, i) : NULL;
}

const tl_tile_type *tl_tile_named(const tl_judge *judge, const char *name)
{
    const tl_type *type = tl_type_named(judge, name);
    return type != NULL ? type->tile : NULL;
}

bool tl_is_passed(const tl_judge *judge, const char *name)
{
    int i = tl_operand_named(judge, name);
    return i >= 0 && (judge->instr->passed & TL_BIT(i));
}

bool tl_loses_fraction(const tl_register *scalar, tl_dtype dtype)
{
    return scalar->constant && tl_dtype_in(dtype, TL_INTS) && scalar->exact_dtype == TL_FP64 &&
           scalar->exact.f != trunc(scalar->exact.f);
}

static tl_dtype dtype_given(const tl_value *value)
{
    return value->form == TL_REGISTER ? tl_declared_dtype(value->reg) : (tl_dtype)value->constant;
}

bool tl_read_expectation(const tl_judge *judge, tl_expectation *expectation)
{
    const tl_value *arg = judge->instr->arg;
    *expectation = (tl_expectation){arg[1].text, dtype_given(&arg[2]), dtype_given(&arg[3])};
    return judge->instr->plan == judge->rule;
}

static int kind_of_number(tl_dtype dtype)
{
    return dtype == TL_BOOL ? -1 : tl_dtype_in(dtype, TL_INTS);
}

void tl_check_same_kind_of_number(const tl_judge *judge)
{
    tl_expectation expected;
    if (tl_read_expectation(judge, &expected) &&
        kind_of_number(expected.model) != kind_of_number(expected.found))
        tl_breach(judge, "%s is %s, which does not match %s", expected.subject,
                  tl_dtype_name(expected.found), tl_dtype_name(expected.model));
}

/* The set of the row's operands that have a value in this call. */
static unsigned named_operands(const tl_judge *judge)
{
    unsigned named = 0;
    for (int i = 0; tl_operand_of(judge->instr, i)->name != NULL; i++)
        if (tl_given(judge->instr, i) &&
            tl_lists_name(judge->rule->operands, tl_operand_of(judge->instr, i)->name))
            named |= TL_BIT(i);
    return named;
}

void tl_check_dtypes(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    for (unsigned rest = named_operands(judge); rest != 0; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        bool is_register = instr->arg[i].form == TL_REGISTER;
        tl_dtype dtype =
            is_register ? tl_type_of(instr, i)->dtype : (tl_dtype)instr->arg[i].constant;
        if (!tl_dtype_in(dtype, (tl_dtype_set)judge->rule->allowed))
            tl_breach(judge, "`%s` is %s, but must be %s",
                      is_register ? tl_name_of(instr, i) : tl_operand_of(instr, i)->name,
                      tl_dtype_name(dtype),
                      tl_dtypes_phrase((tl_dtype_set)judge->rule->allowed).text);
    }
}

void tl_check_choices(const tl_judge *judge)
{
    for (unsigned rest = named_operands(judge); rest != 0; rest &= rest - 1) {
        const tl_operand *operand = tl_operand_of(judge->instr, __builtin_ctz(rest));
        int64_t member = judge->instr->arg[__builtin_ctz(rest)].constant;
        if (!(judge->rule->allowed & (UINT64_C(1) << member)))
            tl_breach(judge, "`%s` cannot be %s.%s", operand->name, operand->choices->name,
                      operand->choices->members[member]);
    }
}

void tl_check_same_dtype(const tl_judge *judge)
{
    const tl_instr *instr = judge->instr;
    int first = -1;
    for (unsigned rest = named_operands(judge); rest != 0; rest &= rest - 1) {
        int i = __builtin_ctz(rest);
        if (instr->arg[i].form != TL_REGISTER || tl_kind_of(&instr->arg[i]) == TL_SCALAR)
            continue;
        first = first < 0 ? i : first;
        if (tl_type_of(instr, i)->dtype != tl_type_of(instr, first)->dtype)
            tl_breach(judge, "`%s` is %s and `%s` is %s", tl_name_of(instr, first),
                      tl_dtype_name(tl_type_of(instr, first)->dtype), tl_name_of(instr, i),
                      tl_dtype_name(tl_type_of(instr, i)->dtype));
    }
}

void tl_check_left_out(const tl_judge *judge)
{
    unsigned passed = named_operands(judge) & judge->instr->passed;
    if (passed != 0)
        tl_breach(judge, "it cannot take `%s`",
                  tl_operand_of(judge->instr, __builtin_ctz(passed))->name);
}

void tl_check_never_called(const tl_judge *judge) { tl_breach(judge, "PyPTO has no such call"); }
