#include "trial_arguments.h"

#include <stdlib.h>
#include <string.h>

#include "dice.h"
#include "ir_text.h"

enum { MOST_BYTES = 1 << 19, LINE_BYTES = 512, USUAL_EXTENT = 64 };

typedef enum style { SMALL_VALUES, EDGE_VALUES, ANY_BITS, STYLE_COUNT } style;

/* Past the line's end, every number is `otherwise`. */
static tl_arg next_number(char **line, int64_t otherwise)
{
    char *integer_end, *float_end;
    long long integer = strtoll(*line, &integer_end, 10);
    double real = strtod(*line, &float_end);
    if (float_end == *line)
        return (tl_arg){TL_ARG_INT, .i = otherwise};
    *line = float_end;
    return integer_end == float_end ? (tl_arg){TL_ARG_INT, .i = integer}
                                    : (tl_arg){TL_ARG_FLOAT, .f = real};
}

static int64_t next_integer(char **line, int64_t otherwise)
{
    tl_arg number = next_number(line, otherwise);
    return number.kind == TL_ARG_INT ? number.i : otherwise;
}

static uint64_t float_bits(dice *d, unsigned bits, unsigned fraction_bits, style how)
{
    uint64_t sign = 1ULL << (bits - 1), unit = 1ULL << fraction_bits;
    uint64_t infinity = sign - unit, one = (sign / 2) - unit;
    uint64_t edges[] = {0, 1, unit, one, infinity - 1, infinity, infinity + 1, sign - 1};
    uint64_t value = one - (3 * unit) + roll_below(d, 7 * unit);
    if (how == EDGE_VALUES && roll_below(d, 3) == 0)
        value = ROLL_AMONG(d, edges);
    return value | (roll(d) & sign);
}

static uint64_t element_bits(dice *d, tl_dtype dtype, style how)
{
    unsigned bits = tl_dtype_bits(dtype);
    if (dtype == TL_BOOL)
        return roll(d) & 1;
    if (how == ANY_BITS || bits <= 8)
        return roll(d);
    if (dtype == TL_FP32)
        return float_bits(d, bits, 23, how);
    if (dtype == TL_FP16 || dtype == TL_BF16)
        return float_bits(d, bits, dtype == TL_FP16 ? 10 : 7, how);
    uint64_t sign = 1ULL << (bits - 1), edges[] = {0, UINT64_MAX, sign, sign - 1, bits};
    return how == EDGE_VALUES && roll_below(d, 3) == 0 ? ROLL_AMONG(d, edges) : roll_below(d, 32);
}

/* A large array repeats itself, at a period that fits no tile. */
static void fill(uint8_t *data, size_t size, tl_dtype dtype, style how, dice *d)
{
    size_t step = tl_dtype_bits(dtype) / 8, period = 1021 * step;
    for (size_t at = 0; at < size && at < period; at += step) {
        uint64_t bits = element_bits(d, dtype, how);
        memcpy(data + at, &bits, step);
    }
    for (size_t at = period; at < size; at += period)
        memcpy(data + at, data, size - at < period ? size - at : period);
}

static bool shape_array(trial_arguments *made, size_t index, const tl_param *param, char **line)
{
    tl_dtype dtype = tl_dtype_bits(param->dtype) < 8 ? TL_UINT8 : param->dtype;
    int64_t *shape = made->shapes[index], size = tl_dtype_bits(dtype) / 8;
    int rank = param->kind == TL_PARAM_POINTER ? 1 : param->rank;
    for (int axis = 0; axis < rank; axis++) {
        if (param->kind == TL_PARAM_POINTER)
            shape[axis] = next_integer(line, USUAL_EXTENT * size) / size;
        else if (param->shape[axis] == TL_DYNAMIC)
            shape[axis] = next_integer(line, USUAL_EXTENT);
        else
            shape[axis] = param->shape[axis] / (param->in_nibbles && axis == rank - 1 ? 2 : 1);
        if (shape[axis] < 0 || __builtin_mul_overflow(size, shape[axis], &size))
            return false;
    }
    made->values[index] = (tl_arg){TL_ARG_ARRAY, .array = {NULL, dtype, rank, shape}};
    made->sizes[index] = (size_t)size;
    return size <= MOST_BYTES;
}

/* Now and then an array is odd: missing, unaligned, or the same as the one before it. */
static bool place_array(trial_arguments *made, size_t index, style how, dice *d)
{
    tl_array *array = &made->values[index].array;
    size_t size = made->sizes[index], oddity = made->flavour != 0 ? roll_below(d, 32) : SIZE_MAX;
    if (oddity == 0) {
        made->values[index].kind = TL_ARG_NONE;
        made->sizes[index] = 0;
    } else if (oddity < 3 && index > 0 && size > 0 && size <= made->sizes[index - 1]) {
        array->data = made->values[index - 1].array.data;
    } else {
        size_t skipped = oddity < 6 || size == 0 ? 1 : 0;
        made->allocations[index] = malloc(skipped + size);
        made->out_of_memory = made->allocations[index] == NULL;
        if (made->out_of_memory)
            return false;
        array->data = made->allocations[index] + skipped;
        fill(array->data, size, array->dtype, how, d);
    }
    return true;
}

bool trial_arguments_make(trial_arguments *made, const tl_program *program, const char *text,
                          size_t size)
{
    char copy[LINE_BYTES] = "", *line = copy;
    const char *found = launch_numbers(text, size);
    if (found != NULL) {
        size_t rest = (size_t)(text + size - found);
        memcpy(copy, found, rest < sizeof copy ? rest : sizeof copy - 1);
    }
    memset(made, 0, sizeof *made);
    made->blocks = next_integer(&line, 1);
    made->flavour = (uint64_t)next_integer(&line, 0);
    if (tl_program_param_count(program) > TRIAL_MAX_ARGUMENTS)
        return false;
    made->count = tl_program_param_count(program);

    dice d = {made->flavour};
    for (size_t i = 0; i < made->count; i++) {
        const tl_param *param = tl_program_param(program, i);
        if (param->kind == TL_PARAM_SCALAR)
            made->values[i] = next_number(&line, 1);
        else if (!shape_array(made, i, param, &line) ||
                 !place_array(made, i, (style)(made->flavour % STYLE_COUNT), &d))
            return false;
    }
    return true;
}

void trial_arguments_free(trial_arguments *made)
{
    for (size_t i = 0; i < made->count; i++)
        free(made->allocations[i]);
}
