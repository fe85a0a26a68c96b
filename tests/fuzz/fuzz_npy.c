/* Fuzzes the .npy reader. What it accepts must come back the same from the writer's header. */
#include <stdlib.h>
#include <string.h>

#include "libfuzzer.h"
#include "npy.h"

static bool decode(bytes header, bytes rest, npy_array *array)
{
    bytes file = {malloc(header.size + rest.size), header.size + rest.size};
    if (file.data == NULL)
        return false;
    memcpy(file.data, header.data, header.size);
    memcpy(file.data + header.size, rest.data, rest.size);
    return npy_decode("fuzzed.npy", file, array);
}

static void write_and_read_again(const npy_array *array)
{
    char text[NPY_HEADER_CAPACITY];
    npy_array again = {0};
    const npy_header *header = &array->header;
    if (!decode((bytes){text, npy_header_format(header, text)}, array->elements, &again) ||
        again.header.rank != header->rank || again.header.item_size != header->item_size ||
        memcmp(again.header.shape, header->shape, header->rank * sizeof *header->shape) != 0 ||
        memcmp(again.elements.data, array->elements.data, array->elements.size) != 0)
        abort();
    npy_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    npy_array array = {0};
    if (decode((bytes){(char *)data, size}, (bytes){"", 0}, &array) &&
        (npy_dtype(&array, TL_BF16) != TL_NO_DTYPE || npy_dtype(&array, TL_HF8) != TL_NO_DTYPE))
        write_and_read_again(&array);
    npy_free(&array);
    return 0;
}
