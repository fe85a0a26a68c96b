/* The descriptor of a tensor list. Its 64-bit words are the byte offset of the table; for each
 * tensor a head and its extents; and the table of addresses. The first head holds the rank and the
 * count. Without shapes the rank is 0, and one reserved word follows that head. */
#ifndef TL_OPS_SCALAR_TENSOR_LIST_H
#define TL_OPS_SCALAR_TENSOR_LIST_H

#include <string.h>

#include "ir/program.h"

extern const tl_op tl_tensor_list_ops[];

typedef struct tl_descriptor {
    uint64_t count; /* 0: the words are no whole descriptor. */
    uint64_t rank;
    uint64_t table; /* The word at which the addresses begin. */
} tl_descriptor;

static inline uint64_t tl_descriptor_word(const uint8_t *words, uint64_t index)
{
    uint64_t word = 0;
    memcpy(&word, words + (index * sizeof word), sizeof word);
    return word;
}

/* The words come from the user, so this reads no more than `length` of them. */
static inline tl_descriptor tl_read_descriptor(const uint8_t *words, uint64_t length)
{
    enum { TABLE_WITHOUT_SHAPES = 3 };
    if (length <= TABLE_WITHOUT_SHAPES)
        return (tl_descriptor){0};
    uint64_t head = tl_descriptor_word(words, 1), rank = head & UINT32_MAX, count = head >> 32;
    uint64_t table = rank == 0 ? TABLE_WITHOUT_SHAPES : 1 + (count * (1 + rank));
    if (table > length || count > length - table ||
        tl_descriptor_word(words, 0) != table * sizeof head)
        return (tl_descriptor){0};
    return (tl_descriptor){count, rank, table};
}

/* True for dynamic_input_ptr, which is the first row of its table. */
static inline bool tl_follows_descriptor(const tl_instr *instr)
{
    return instr->op == &tl_tensor_list_ops[0];
}

#endif
