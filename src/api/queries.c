/* What a host asks about a program before it launches it. */
#include "ops/scalar/tensor_list.h"

tl_cores tl_program_cores(const tl_program *program)
{
    return program != NULL ? tl_cores_per_block(program) : (tl_cores){0};
}

static int64_t blocks_within(int limit, int per_block)
{
    if (limit == 0 || per_block == 0)
        return INT64_MAX;
    return limit > 0 ? limit / per_block : 0;
}

int64_t tl_program_max_blocks(const tl_program *program, tl_cores limits)
{
    if (program == NULL)
        return 0;
    tl_cores block = tl_program_cores(program);
    int64_t by_cube = blocks_within(limits.cube, block.cube);
    int64_t by_vector = blocks_within(limits.vector, block.vector);
    return by_cube < by_vector ? by_cube : by_vector;
}

bool tl_program_follows_tensor_lists(const tl_program *program)
{
    for (int kind = 0; program != NULL && kind < TL_CORE_KINDS; kind++)
        for (uint32_t i = 0; i < program->body[kind].length; i++)
            if (tl_follows_descriptor(&program->body[kind].code[i]))
                return true;
    return false;
}

size_t tl_tensor_list_addresses(const void *descriptor, size_t size, uint64_t *addresses,
                                size_t capacity)
{
    if (descriptor == NULL)
        return 0;
    tl_descriptor list = tl_read_descriptor(descriptor, size / sizeof *addresses);
    for (size_t i = 0; addresses != NULL && i < list.count && i < capacity; i++)
        addresses[i] = tl_descriptor_word(descriptor, list.table + i);
    return list.count;
}
