#include "ir/variables.h"

enum {
    HANDLES = TL_TILE | TL_GROUP | TL_ADDRESS | TL_TENSOR | TL_POINTER,
    LONGEST_CHAIN = 32, /* Variables that a loop carries are derived from each other. */
};

const tl_register *tl_parent_handle(const tl_instr *instr)
{
    bool derives = instr->result_count > 0 && (instr->result[0]->type.kind & HANDLES) &&
                   tl_operand_of(instr, 0)->name != NULL && (tl_kind_of(&instr->arg[0]) & HANDLES);
    return derives ? instr->arg[0].reg : NULL;
}

tl_phrase tl_handle_phrase(const tl_register *handle)
{
    tl_phrase phrase = {""};
    for (int i = 0; i < LONGEST_CHAIN && handle->name[0] == 0 && handle->definitions != NULL; i++) {
        const tl_register *parent = tl_parent_handle(handle->definitions->instr);
        handle = parent != NULL ? parent : handle;
    }
    if (handle->name[0] != 0 || handle->definitions == NULL) {
        tl_phrase_add(&phrase, "`%s`", handle->name);
        return phrase;
    }
    const tl_place *place = handle->definitions->instr->place;
    bool is_global = handle->type.kind & (TL_TENSOR | TL_POINTER);
    tl_phrase_add(&phrase, "the %s made at line %d", is_global ? "tensor" : "tile",
                  (place->caller != NULL ? place->caller : place)->line);
    return phrase;
}

tl_phrase tl_operand_phrase(const tl_instr *instr, int operand)
{
    if (tl_kind_of(&instr->arg[operand]) & HANDLES)
        return tl_handle_phrase(instr->arg[operand].reg);
    tl_phrase phrase = {""};
    if (instr->arg[operand].form == TL_REGISTER)
        tl_phrase_add(&phrase, "`%s`", tl_name_of(instr, operand));
    else
        tl_phrase_add(&phrase, "%s", tl_operand_of(instr, operand)->name);
    return phrase;
}
