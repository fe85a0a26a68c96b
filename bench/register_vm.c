/* What one would write by hand to interpret register ops: a loop that calls each instruction's
 * function, here an add of 256 bytes with no mask and no care for NaNs. */
/* NOLINTBEGIN(misc-use-internal-linkage): ctypes finds these by name. */
#include <stddef.h>
#include <string.h>

#ifdef __AVX512F__
typedef float vector __attribute__((vector_size(64)));
#else
typedef float vector __attribute__((vector_size(32)));
#endif

enum { REGISTER_BYTES = 256, ADDS = 32 };

typedef struct vreg {
    vector parts[REGISTER_BYTES / sizeof(vector)];
} vreg;

typedef struct instruction {
    void (*run)(vreg *registers, const struct instruction *self);
    unsigned out, lhs, rhs;
} instruction;

static void add(vreg *registers, const instruction *self)
{
    vreg *out = &registers[self->out];
    const vreg *lhs = &registers[self->lhs], *rhs = &registers[self->rhs];
    for (size_t i = 0; i < REGISTER_BYTES / sizeof(vector); i++)
        out->parts[i] = lhs->parts[i] + rhs->parts[i];
}

/* out = x + x + ..., a chain of ADDS adds. */
void add_chain(const float *x, float *out, size_t repeats)
{
    static vreg registers[ADDS + 1];
    static instruction code[ADDS + 1];
    memcpy(registers, x, sizeof(vreg));
    for (unsigned i = 0; i < ADDS; i++)
        code[i] = (instruction){add, i + 1, i, 0};
    __asm__ volatile("" : : "r"(code) : "memory"); /* An interpreter does not know its code. */
    while (repeats-- > 0)
        for (const instruction *next = code; next->run != NULL; next++)
            next->run(registers, next);
    memcpy(out, &registers[ADDS], sizeof(vreg));
}
/* NOLINTEND(misc-use-internal-linkage) */
