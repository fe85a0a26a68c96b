/* The special registers AR and CTRL. */
#include "ops/vf/special.h"

#include "ops/vf/vf.h"

enum { START, END, VALUE };
enum { MODE, ENABLE };

/* Bits 6-10, 45, 48, 50, 53, 59 and 60. */
#define WRITABLE UINT64_C(0x18252000000007c0)

static const tl_enum flag_enum = {"SaturationFlagMode",
                                  (const char *const[]){"FLOAT", "FLOAT8", "INT", "CAST", NULL},
                                  "A saturation flag of the control register."};
static const int flag_bits[] = {TL_CTRL_FLOATS_OVERFLOW, TL_CTRL_FP8_KEEPS_NAN,
                                TL_CTRL_INTEGERS_SATURATE, TL_CTRL_CASTS_WRAP};

static bool verify_outside(tl_verifier *v)
{
    return !v->in_vector_function ||
           tl_refuse_by(v, "vf-special-registers", "%s cannot be called by a vector function",
                        v->instr->op->name);
}

static uint64_t field_of(const tl_instr *instr)
{
    return (UINT64_MAX << instr->arg[START].constant) &
           (UINT64_MAX >> (63 - instr->arg[END].constant));
}

static bool verify_field(tl_verifier *v)
{
    const tl_value *arg = v->instr->arg;
    return verify_outside(v) && tl_require_range(v, "start_bit", &arg[START], 0, 63) &&
           tl_require_range(v, "end_bit", &arg[END], arg[START].constant, 63);
}

static bool verify_write(tl_verifier *v)
{
    if (!verify_field(v))
        return false;
    uint64_t fixed = field_of(v->instr) & ~WRITABLE;
    return fixed == 0 ||
           tl_refuse(v, TL_INVALID_ARGUMENT,
                     "bit %d of CTRL is not writable; bits 6-10, 45, 48, 50, 53, 59 and 60 are",
                     __builtin_ctzll(fixed));
}

static bool verify_read(tl_verifier *v) { return verify_field(v) && tl_yield_scalar(v, TL_INT64); }
static bool verify_ar(tl_verifier *v) { return verify_outside(v) && tl_yield_scalar(v, TL_INT64); }
static bool verify_flag(tl_verifier *v) { return verify_outside(v) && tl_yield_scalar(v, TL_BOOL); }

static void write_ctrl(tl_core *core, uint64_t field, uint64_t bits)
{
    uint64_t *flipped = &core->control.ctrl_flipped;
    *flipped = (*flipped & ~field) | ((bits ^ TL_CTRL_AT_ENTRY) & field);
    core->control.sets_overflow |= (field >> TL_CTRL_FLOATS_OVERFLOW) & 1;
}

static void note_reading(tl_core *core, const tl_step *step, uint64_t field)
{
    if (((field >> TL_CTRL_FLOATS_OVERFLOW) & 1) && tl_ctrl_entry_is_unnoted(core))
        tl_rely_on(core, step->instr, TL_ASSUME_CTRL_ENTRY);
}

static tl_status exec_set(tl_core *core, const tl_step *step)
{
    write_ctrl(core, field_of(step->instr),
               tl_number_at(core, step, VALUE).u << step->instr->arg[START].constant);
    return TL_GO_ON;
}

static tl_status exec_reset(tl_core *core, const tl_step *step)
{
    write_ctrl(core, field_of(step->instr), TL_CTRL_AFTER_RESET);
    return TL_GO_ON;
}

static tl_status exec_get(tl_core *core, const tl_step *step)
{
    note_reading(core, step, field_of(step->instr));
    uint64_t bits = (core->control.ctrl_flipped ^ TL_CTRL_AT_ENTRY) & field_of(step->instr);
    return tl_give_number(core, step, (tl_number){.u = bits >> step->instr->arg[START].constant});
}

static tl_status exec_set_flag(tl_core *core, const tl_step *step)
{
    int bit = flag_bits[step->instr->arg[MODE].constant];
    bool enable = tl_number_at(core, step, ENABLE).i != 0;
    write_ctrl(core, UINT64_C(1) << bit,
               enable == (bit == TL_CTRL_INTEGERS_SATURATE) ? UINT64_MAX : 0);
    return TL_GO_ON;
}

static tl_status exec_get_flag(tl_core *core, const tl_step *step)
{
    int bit = flag_bits[step->instr->arg[MODE].constant];
    note_reading(core, step, UINT64_C(1) << bit);
    return tl_give_int(core, step, tl_ctrl_bit(core, bit) == (bit == TL_CTRL_INTEGERS_SATURATE));
}

static tl_status exec_get_ar(tl_core *core, const tl_step *step)
{
    if (!core->control.ar_is_cleared)
        TL_VF_FIND(core, step, TL_SQUEEZE_STREAM,
                   "AR has not been cleared, so it counts on from what the last kernel left" TL_HINT
                   "call vf.clear_spr() before the first vf.squeeze");
    return tl_give_int(core, step, core->control.ar);
}

static tl_status exec_clear_ar(tl_core *core, const tl_step *step)
{
    (void)step;
    core->control.ar = core->control.squeezed = 0;
    core->control.ar_is_cleared = true;
    return TL_GO_ON;
}

#define FIELD_OPERANDS                                                                             \
    {"start_bit", TL_FIXED}, { "end_bit", TL_FIXED }
#define FLAG_OPERAND {"mode", TL_CHOICE | TL_KEYWORD, NULL, &flag_enum}

static const tl_family set = {.operands = {FIELD_OPERANDS, {"value", TL_INDEX}},
                              .verify = verify_write,
                              .exec = exec_set,
                              .changes_state = true};
static const tl_family reset = {.operands = {FIELD_OPERANDS},
                                .verify = verify_write,
                                .exec = exec_reset,
                                .changes_state = true};
static const tl_family get = {
    .operands = {FIELD_OPERANDS}, .result = TL_SCALAR, .verify = verify_read, .exec = exec_get};
static const tl_family set_flag = {.operands = {FLAG_OPERAND, {"enable", TL_INDEX | TL_KEYWORD}},
                                   .verify = verify_outside,
                                   .exec = exec_set_flag,
                                   .changes_state = true};
static const tl_family get_flag = {
    .operands = {FLAG_OPERAND}, .result = TL_SCALAR, .verify = verify_flag, .exec = exec_get_flag};
static const tl_family get_ar = {.result = TL_SCALAR, .verify = verify_ar, .exec = exec_get_ar};
static const tl_family clear_ar = {.pipe = TL_PIPE_V, .exec = exec_clear_ar};

const tl_op tl_vf_special_ops[] = {
    {"get_spr", &get_ar, .doc = "Return AR: the bytes that vf.squeeze has kept with STORE_REG."},
    {"vf.clear_spr", &clear_ar, .doc = "Set AR to 0."},
    {"set_ctrl_spr", &set,
     .doc = "Write bits start_bit..end_bit of the control register. Bits 48, 50, 53, 59 and 60 "
            "set the saturation of register ops."},
    {"get_ctrl_spr", &get, .doc = "Return bits start_bit..end_bit of the control register."},
    {"reset_ctrl_spr", &reset,
     .doc = "Give those bits of the control register their defaults. That of bit 48 is 0, though a "
            "kernel starts with 1."},
    {"set_saturation_flag", &set_flag,
     .doc = "Turn saturation on or off for arithmetic on FP16 or integer registers, and for each "
            "vf.astype that has no `saturate` of its own."},
    {"get_saturation_flag", &get_flag, .doc = "Return whether that kind of saturation is on."},
    {0},
};
