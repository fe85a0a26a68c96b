#include "ir/print.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ir/bind.h"
#include "ir/types.h"

enum { MOST_INDENTS = 16 };

static void print_register(tl_text *text, const tl_program *program, const tl_register *reg)
{
    if (reg->index < program->param_count)
        tl_text_add(text, "%%%s", program->params[reg->index].public.name);
    else if (reg->constant && reg->definitions == NULL)
        tl_text_add(text, "%s", reg->name);
    else if (reg->variable == NULL)
        tl_text_add(text, "%%%u", reg->index);
    else
        tl_text_add(text, "%%%s.%u", reg->variable, reg->index);
}

static void print_value(tl_text *text, const tl_program *program, const tl_value *value);

static void print_items(tl_text *text, const tl_program *program, const tl_value *list)
{
    for (uint32_t i = 0; i < list->count; i++) {
        tl_text_add(text, "%s", i > 0 ? ", " : "");
        print_value(text, program, &list->items[i]);
    }
}

static void print_value(tl_text *text, const tl_program *program, const tl_value *value)
{
    switch (value->form) {
    case TL_ABSENT:
        tl_text_add(text, "None");
        break;
    case TL_REGISTER:
        print_register(text, program, value->reg);
        break;
    case TL_ITEMS:
        tl_text_add(text, "[");
        print_items(text, program, value);
        tl_text_add(text, "]");
        break;
    case TL_WORD:
        tl_text_add(text, "%s", value->text);
        break;
    case TL_QUOTED:
        tl_text_add_quoted(text, value->text);
        break;
    case TL_TARGET:
        tl_text_add(text, "L%" PRId64, value->constant);
        break;
    }
}

/* A tile that is given by keyword takes no mutex, so each value keeps the way it was given. */
static void print_operands(tl_text *text, const tl_program *program, const tl_instr *instr)
{
    const char *separator = " ";
    bool by_keyword = false;
    for (int i = 0; tl_operand_of(instr, i)->name != NULL; i++) {
        const tl_operand *operand = tl_operand_of(instr, i);
        const tl_value *value = &instr->arg[i];
        bool is_variadic = (operand->is & TL_VARIADIC) != 0;
        by_keyword |= value->keyword != NULL || (operand->is & TL_KEYWORD);
        if ((is_variadic && value->count == 0) || (operand->is & TL_IMPLICIT) ||
            (by_keyword && value->form == TL_ABSENT))
            continue;
        tl_text_add(text, "%s%s%s", separator, by_keyword ? operand->name : "",
                    by_keyword ? "=" : "");
        (is_variadic ? print_items : print_value)(text, program, value);
        separator = ", ";
    }
}

static void print_instr(tl_text *text, const tl_program *program, const tl_instr *instr)
{
    int depth = 1;
    for (const tl_region *r = instr->region; r != NULL && depth < MOST_INDENTS; r = r->parent)
        depth++;
    tl_text_add(text, "%*s%s", 2 * depth, "", instr->statement == NULL ? "# " : "");
    for (uint32_t i = 0; i < instr->result_count; i++) {
        print_register(text, program, instr->result[i]);
        tl_text_add(text, "%s", i + 1 < instr->result_count ? ", " : " = ");
    }
    tl_text_add(text, "%s", instr->name);
    print_operands(text, program, instr);
    for (uint32_t i = 0; i < instr->result_count; i++)
        tl_text_add(text, "  # %s", tl_type_phrase(&instr->result[i]->type).text);
    tl_text_add(text, "%s\n", instr->is_dropped ? "  # dropped" : "");
}

static void print_body(tl_text *text, const tl_program *program, const tl_body *body)
{
    bool *is_target = calloc(body->length, sizeof *is_target);
    text->failed |= is_target == NULL;
    for (uint32_t at = 0; is_target != NULL && at < body->length; at++)
        if (tl_target_of(&body->code[at]) >= 0)
            is_target[tl_target_of(&body->code[at])] = true;
    for (uint32_t at = 0; is_target != NULL && at < body->length; at++) {
        if (is_target[at])
            tl_text_add(text, "L%u:\n", at);
        print_instr(text, program, &body->code[at]);
    }
    free(is_target);
}

static void print_parameter(tl_text *text, const tl_parameter *parameter)
{
    static const char *const kinds[] = {
        [TL_PARAM_SCALAR] = "scalar", [TL_PARAM_TENSOR] = "tensor", [TL_PARAM_POINTER] = "pointer"};
    const tl_param *param = &parameter->public;
    tl_text_add(text, "%%%s = %s %s", param->name, kinds[param->kind], tl_dtype_name(param->dtype));
    if (param->kind == TL_PARAM_TENSOR)
        tl_text_add(text, ", %s, %s.%s",
                    tl_list_phrase(parameter->type.shape, parameter->type.rank).text,
                    tl_layout_enum.name, tl_layout_enum.members[parameter->type.layout]);
    tl_text_add(text, "\n");
}

void tl_print_program(tl_text *text, const tl_program *program)
{
    tl_text_add(text, "tilelab-ir 1\nkernel ");
    tl_text_add_quoted(text, program->name);
    tl_text_add(text, ", auto_mutex=%d, api=\"%s\", padded_rows=%d, ai_cpu=%d\n",
                program->auto_mutex, program->api == TL_API_2026_08 ? "2026-08" : "2026-12",
                program->padded_rows, program->on_ai_cpu);
    for (uint32_t i = 0; i < program->param_count; i++)
        print_parameter(text, &program->params[i]);
    for (int kind = 0; kind < TL_CORE_KINDS; kind++) {
        if (!program->body[kind].present)
            continue;
        tl_text_add(text, "core %s\n", tl_core_kind_names[kind]);
        print_body(text, program, &program->body[kind]);
    }
}
