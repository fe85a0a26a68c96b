#include "ops/debug/format.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "ir/types.h"

enum { MAX_FIELD = 255, NO_PRECISION = -1, FLOAT_DIGITS = 6, BODY_SIZE = MAX_FIELD + 64 };

/* %[flags][width][.precision]letter */
typedef struct conversion {
    bool left, plus, space, alternate, zeros;
    int width, precision;
    char letter;
    const char *end;
} conversion;

/* Anything past MAX_FIELD reads as MAX_FIELD + 1. */
static int read_field(const char **at)
{
    int value = 0;
    for (; **at >= '0' && **at <= '9'; ++*at) {
        value = (10 * value) + (**at - '0');
        value = value > MAX_FIELD ? MAX_FIELD + 1 : value;
    }
    return value;
}

static conversion read_conversion(const char *percent)
{
    const char *at = percent + 1;
    size_t flags = strspn(at, "-+ #0");
    conversion c = {.left = memchr(at, '-', flags) != NULL,
                    .plus = memchr(at, '+', flags) != NULL,
                    .space = memchr(at, ' ', flags) != NULL,
                    .alternate = memchr(at, '#', flags) != NULL,
                    .zeros = memchr(at, '0', flags) != NULL,
                    .precision = NO_PRECISION};
    at += flags;
    c.width = read_field(&at);
    if (*at == '.') {
        at++;
        c.precision = read_field(&at);
    }
    c.letter = *at;
    c.end = *at != 0 ? at + 1 : at;
    return c;
}

/* Literals and indices are DT_INT64, which therefore passes for unsigned too. */
static tl_dtype_set dtypes_for(char letter)
{
    switch (letter) {
    case 'd':
    case 'i':
        return TL_SIGNED_INTS | TL_DT(BOOL);
    case 'u':
        return TL_UNSIGNED_INTS | TL_DT(INT64) | TL_DT(BOOL);
    case 'x':
        return TL_UNSIGNED_INTS | TL_DT(INT64);
    case 'f':
        return TL_DT(FP32);
    default:
        return 0;
    }
}

static bool check_conversion(const tl_verifier *v, const char *percent, const conversion *c)
{
    int length = (int)(c->end - percent);
    if (c->letter != 'p' && dtypes_for(c->letter) == 0)
        return tl_refuse_by(v, "format-conversion",
                            "the format cannot contain `%.*s`" TL_HINT
                            "it takes %%d, %%i, %%u, %%x, %%f and %%p, with no length modifier",
                            length, percent);
    return (c->width <= MAX_FIELD && c->precision <= MAX_FIELD) ||
           tl_refuse(v, TL_OUT_OF_RANGE, "the width or precision of `%.*s` is above %d", length,
                     percent, MAX_FIELD);
}

static bool check_argument(const tl_verifier *v, char letter, const tl_value *args, uint32_t i)
{
    const tl_type *type = &args->items[i].reg->type;
    bool is_pointer = type->kind == TL_POINTER;
    bool suits = tl_dtype_in(type->dtype, dtypes_for(letter)) ||
                 tl_dtype_in(tl_declared_dtype(args->items[i].reg), dtypes_for(letter));
    if (is_pointer ? letter == 'p' : suits)
        return true;
    return tl_refuse_by(v, "format-dtype", "%%%c takes %s, but value %u is %s" TL_HINT "%s", letter,
                        letter == 'p' ? "a pointer" : tl_dtypes_phrase(dtypes_for(letter)).text,
                        i + 1, is_pointer ? "a pointer" : tl_dtype_name(type->dtype),
                        is_pointer || letter == 'p' ? "" : "convert it with pl.astype");
}

bool tl_verify_format(const tl_verifier *v, int format)
{
    const tl_value *args = &v->instr->arg[format + 1];
    const char *at = v->instr->arg[format].text;
    uint32_t count = 0;
    for (; (at = strchr(at, '%')) != NULL; count++) {
        conversion c = read_conversion(at);
        if (!check_conversion(v, at, &c) ||
            (count < args->count && !check_argument(v, c.letter, args, count)))
            return false;
        at = c.end;
    }
    return count == args->count ||
           tl_refuse_by(v, "format-count", "the format takes %u value%s, not %u", count,
                        count == 1 ? "" : "s", args->count);
}

static void add_field(tl_text *text, const conversion *c, const char *prefix, const char *body)
{
    int spare = c->width - (int)(strlen(prefix) + strlen(body));
    int padding = spare > 0 ? spare : 0;
    if (c->left)
        tl_text_add(text, "%s%s%*s", prefix, body, padding, "");
    else if (c->zeros)
        tl_text_add(text, "%s%.*d%s", prefix, padding, 0, body);
    else
        tl_text_add(text, "%*s%s%s", padding, "", prefix, body);
}

static const char *sign_of(const conversion *c, bool negative)
{
    if (negative)
        return "-";
    if (c->plus)
        return "+";
    return c->space ? " " : "";
}

static void add_integer(tl_text *text, conversion c, tl_number value)
{
    char body[BODY_SIZE];
    const char *prefix = "";
    int digits = c.precision == NO_PRECISION ? 1 : c.precision;
    c.zeros &= c.precision == NO_PRECISION;
    if (c.letter == 'd' || c.letter == 'i') {
        prefix = sign_of(&c, value.i < 0);
        value.u = value.i < 0 ? -value.u : value.u;
    } else if (c.letter == 'p' || (c.letter == 'x' && c.alternate && value.u != 0)) {
        prefix = "0x";
    }
    if (c.letter == 'x' || c.letter == 'p')
        (void)snprintf(body, sizeof body, "%.*" PRIx64, digits, value.u);
    else
        (void)snprintf(body, sizeof body, "%.*" PRIu64, digits, value.u);
    add_field(text, &c, prefix, body);
}

/* The value is within FP32's range. */
static void add_float(tl_text *text, conversion c, double value)
{
    char body[BODY_SIZE];
    int digits = c.precision == NO_PRECISION ? FLOAT_DIGITS : c.precision;
    if (isfinite(value)) {
        /* The locale's decimal point, which may have several bytes, is replaced. */
        int length = snprintf(body, sizeof body, "%#.*f", digits, fabs(value));
        size_t whole = strspn(body, "0123456789");
        memmove(body + whole + 1, body + length - digits, (size_t)digits + 1);
        body[whole] = digits > 0 || c.alternate ? '.' : 0;
    } else {
        memcpy(body, isnan(value) ? "nan" : "inf", sizeof "nan");
        c.zeros = false;
    }
    add_field(text, &c, sign_of(&c, signbit(value) && !isnan(value)), body);
}

void tl_add_float(tl_text *text, double value)
{
    add_float(text, (conversion){.precision = NO_PRECISION}, value);
}

static tl_number address_of(const tl_tensor *pointer)
{
    uintptr_t base = pointer->memory != NULL ? (uintptr_t)pointer->memory->base : 0;
    return (tl_number){.u = base + (uint64_t)pointer->offset};
}

void tl_add_formatted(tl_text *text, const tl_core *core, const tl_step *step, int format)
{
    const tl_value *args = &step->instr->arg[format + 1];
    const char *at = step->instr->arg[format].text;
    for (uint32_t i = 0; i < args->count; i++) {
        size_t plain = strcspn(at, "%");
        conversion c = read_conversion(at + plain);
        tl_slot slot = core->slot[args->items[i].reg->index];
        tl_text_add(text, "%.*s", (int)plain, at);
        if (c.letter == 'f')
            add_float(text, c, slot.number.f);
        else
            add_integer(text, c, c.letter == 'p' ? address_of(slot.handle) : slot.number);
        at = c.end;
    }
    tl_text_add(text, "%s", at);
}
