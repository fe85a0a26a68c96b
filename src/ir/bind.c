#include "ir/bind.h"

#include <string.h>

#include "ir/keywords.h"

const tl_enum tl_layout_enum = {"Layout", tl_layout_names,
                                "The order in which elements lie in memory."};

static int operand_count(const tl_family *family)
{
    int count = 0;
    while (family->operands[count].name != NULL)
        count++;
    return count;
}

/* The operand that takes given[k], or -1 after an error. */
static int operand_for(const tl_reader *reader, const tl_instr *instr, uint32_t k, int *position)
{
    const tl_operand *operands = instr->op->family->operands;
    const char *keyword = instr->statement->values[k].keyword;
    if (keyword != NULL) {
        for (int i = 0; operands[i].name != NULL; i++)
            if (strcmp(operands[i].name, keyword) == 0 && !(operands[i].is & TL_VARIADIC))
                return i;
        tl_fail(reader->report, tl_origin_of(instr), TL_INVALID_ARGUMENT,
                "unexpected keyword argument `%s`" TL_HINT "%s", keyword,
                tl_keyword_hint(operands, keyword).text);
        return -1;
    }
    if (operands[*position].name == NULL || (operands[*position].is & TL_KEYWORD)) {
        tl_fail(reader->report, tl_origin_of(instr), TL_INVALID_ARGUMENT,
                "too many positional arguments: it takes %d", *position);
        return -1;
    }
    return operands[*position].is & TL_VARIADIC ? *position : (*position)++;
}

bool tl_bind(tl_reader *reader, tl_instr *instr)
{
    int count = operand_count(instr->op->family), position = 0;
    unsigned passed = 0;
    instr->arg = tl_arena_alloc(reader->arena, (size_t)count * sizeof *instr->arg);
    for (uint32_t k = 0; k < instr->statement->value_count; k++) {
        int i = operand_for(reader, instr, k, &position);
        if (i < 0)
            return false;
        tl_value *arg = &instr->arg[i];
        if (tl_operand_of(instr, i)->is & TL_VARIADIC) {
            arg->items = tl_arena_extend(reader->arena, arg->items, arg->count, sizeof *arg);
            arg->items[arg->count++] = instr->statement->values[k];
        } else if (passed & TL_BIT(i)) {
            return tl_fail(reader->report, tl_origin_of(instr), TL_INVALID_ARGUMENT,
                           "`%s` is given twice", tl_operand_of(instr, i)->name);
        } else {
            *arg = instr->statement->values[k];
        }
        passed |= TL_BIT(i);
    }

    instr->passed = passed;
    for (int i = 0; i < count; i++) {
        const tl_operand *operand = tl_operand_of(instr, i);
        if (operand->is & TL_VARIADIC) {
            instr->arg[i].form = TL_ITEMS;
        } else if (!tl_given(instr, i) && operand->otherwise != NULL) {
            reader->at = operand->otherwise;
            if (!tl_read_value(reader, &instr->arg[i]))
                return false;
        } else if (!(passed & TL_BIT(i))) {
            return tl_fail(reader->report, tl_origin_of(instr), TL_INVALID_ARGUMENT,
                           "the argument `%s` is missing", operand->name);
        }
    }
    return true;
}

/* Appends one of the alternatives in `rest`, with the comma or "or" that it needs. */
static void add_alternative(tl_phrase *phrase, const char *name, unsigned rest)
{
    const char *separator = rest == 0 ? " or " : ", ";
    tl_phrase_add(phrase, "%s%s", phrase->text[0] != 0 ? separator : "", name);
}

tl_phrase tl_set_phrase(unsigned set, const char *const *names)
{
    tl_phrase phrase = {""};
    for (; set != 0; set &= set - 1)
        add_alternative(&phrase, names[__builtin_ctz(set)], set & (set - 1));
    return phrase;
}

tl_phrase tl_dtypes_phrase(tl_dtype_set dtypes)
{
    const char *names[TL_DTYPE_COUNT];
    for (int dtype = 0; dtype < TL_DTYPE_COUNT; dtype++)
        names[dtype] = tl_dtypes[dtype].name;
    return tl_set_phrase(dtypes, names);
}

static const char *kind_name(tl_kind kind, uint32_t is)
{
    switch (kind) {
    case TL_SCALAR:
        if (is & TL_CONSTANT)
            return is & TL_WHOLE ? "a constant integer" : "a constant number";
        return is & TL_WHOLE ? "an integer" : "a scalar";
    case TL_TILE:
        return "a tile";
    case TL_GROUP:
        return "a tile group";
    case TL_TILE_TYPE:
        return "a TileType";
    case TL_TENSOR:
        return "a tensor";
    case TL_POINTER:
        return "a pointer";
    case TL_ARRAY:
        return "an array";
    case TL_VREG:
        return "a register";
    case TL_VMASK:
        return "a mask register";
    case TL_VALIGN:
        return "an alignment register";
    case TL_ADDRESS:
        return "a tile's address";
    case TL_STRING:
        return "a string";
    case TL_DTYPE:
        return "a dtype";
    case TL_LABEL:
        return "a label";
    default:
        return "a value";
    }
}

tl_phrase tl_kinds_phrase(uint32_t is, const tl_enum *choices)
{
    tl_phrase kinds = {""}, phrase = {""};
    for (uint32_t set = is & (TL_READ - 1); set != 0; set &= set - 1) {
        tl_kind kind = (tl_kind)(set & -set);
        tl_phrase name = {""};
        if (kind == TL_CHOICE)
            tl_phrase_add(&name, "a member of pl.%s", choices->name);
        else
            tl_phrase_add(&name, "%s", kind_name(kind, is));
        add_alternative(&kinds, name.text, set & (set - 1));
    }
    if (kinds.text[0] == 0)
        tl_phrase_add(&kinds, "None");
    tl_phrase_add(&phrase, "%s%s%s", is & TL_LIST ? "a list, each item " : "", kinds.text,
                  is & TL_OR_LIST ? ", or a list of them" : "");
    return phrase;
}

static tl_phrase value_phrase(const tl_value *value)
{
    tl_phrase phrase = {""};
    const tl_register *reg = value->reg;
    if (value->form == TL_ABSENT || value->form == TL_ITEMS)
        tl_phrase_add(&phrase, value->form == TL_ABSENT ? "None" : "a list");
    else if (value->form != TL_REGISTER)
        tl_phrase_add(&phrase, value->form == TL_QUOTED ? "\"%s\"" : "%s", value->text);
    else if (reg->constant)
        tl_phrase_add(&phrase, "%s", reg->name);
    else if (reg->type.kind == TL_SCALAR)
        tl_phrase_add(&phrase, "a run-time %s scalar", tl_dtype_name(reg->type.dtype));
    else
        tl_phrase_add(&phrase, "%s", kind_name(reg->type.kind, 0));
    if (value->form == TL_REGISTER && !reg->constant && reg->name[0] != 0)
        tl_phrase_add(&phrase, " (`%s`)", reg->name);
    return phrase;
}

static bool decode_word(const tl_operand *operand, tl_value *value)
{
    if (operand->is & TL_DTYPE) {
        for (value->constant = 1; value->constant < TL_DTYPE_COUNT; value->constant++)
            if (strcmp(value->text, tl_dtypes[value->constant].name) == 0)
                return value->constant != TL_FP64;
    }
    if (!(operand->is & TL_CHOICE))
        return false;
    const tl_enum *choices = operand->choices;
    size_t prefix = strlen(choices->name);
    if (strncmp(value->text, choices->name, prefix) != 0 || value->text[prefix] != '.')
        return false;
    for (value->constant = 0; choices->members[value->constant] != NULL; value->constant++)
        if (strcmp(value->text + prefix + 1, choices->members[value->constant]) == 0)
            return true;
    return false;
}

static bool accepts_register(const tl_operand *operand, tl_value *value)
{
    const tl_register *reg = value->reg;
    if (reg->type.kind != TL_SCALAR || !(operand->is & TL_SCALAR))
        return (operand->is & reg->type.kind) != 0;
    bool whole = !tl_dtype_in(reg->type.dtype, TL_FLOATS);
    if (reg->constant && whole)
        value->constant = reg->value.i;
    return (whole || !(operand->is & TL_WHOLE)) && (reg->constant || !(operand->is & TL_CONSTANT));
}

/* The value, or the item of it, that the operand does not accept; NULL if there is none. */
static const tl_value *misfit(const tl_operand *operand, tl_value *value, int depth)
{
    bool list_needed = depth == 0 && (operand->is & (TL_LIST | TL_VARIADIC));
    bool accepted = false;
    if (value->form == TL_ITEMS) {
        accepted = list_needed || (operand->is & TL_OR_LIST);
        for (uint32_t i = 0; accepted && i < value->count; i++) {
            const tl_value *item = misfit(operand, &value->items[i], depth + 1);
            if (item != NULL)
                return item;
        }
    } else if (value->form == TL_ABSENT) {
        accepted = depth == 0 && operand->otherwise != NULL;
    } else if (list_needed) {
        accepted = false;
    } else if (value->form == TL_REGISTER) {
        accepted = accepts_register(operand, value);
    } else if (value->form == TL_WORD) {
        accepted = decode_word(operand, value);
    } else {
        accepted = operand->is & (value->form == TL_QUOTED ? TL_STRING : TL_LABEL);
    }
    return accepted ? NULL : value;
}

bool tl_check_operands(tl_instr *instr, tl_report *report)
{
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const tl_operand *operand = tl_operand_of(instr, i);
        const tl_value *bad = misfit(operand, &instr->arg[i], 0);
        if (bad != NULL && tl_kind_of(bad) == TL_NO_KIND && bad->form == TL_REGISTER)
            return tl_fail(report, tl_origin_of(instr), TL_NAME_NOT_FOUND,
                           "`%s` is used before it has a value",
                           bad->reg->name[0] != 0 ? bad->reg->name : operand->name);
        if (bad != NULL) {
            bool is_group = tl_kind_of(bad) == TL_GROUP && (operand->is & TL_TILE);
            const char *hint = is_group ? "take a tile with .next() or .current()" : operand->hint;
            return tl_fail(report, tl_origin_of(instr), TL_INVALID_TYPE,
                           "`%s` must be %s, not %s" TL_HINT "%s", operand->name,
                           tl_kinds_phrase(operand->is, operand->choices).text,
                           value_phrase(bad).text, hint != NULL ? hint : "");
        }
        bool is_dtype = (operand->is & TL_DTYPE) && instr->arg[i].form == TL_WORD;
        if (is_dtype && operand->dtypes != 0 &&
            !tl_dtype_in((tl_dtype)instr->arg[i].constant, operand->dtypes))
            return tl_fail(report, tl_origin_of(instr), TL_INVALID_TYPE, "`%s` must be %s, not %s",
                           operand->name, tl_dtypes_phrase(operand->dtypes).text,
                           instr->arg[i].text);
    }
    return true;
}
