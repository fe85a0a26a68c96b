#include "npy.h"

#include <stdlib.h>
#include <string.h>

#include "fail.h"

/* NumPy's letter for each type that it knows. */
static char kind_of(tl_dtype dtype)
{
    static const char kinds[TL_DTYPE_COUNT] = {
        [TL_BOOL] = 'b',   [TL_INT8] = 'i',  [TL_INT16] = 'i',  [TL_INT32] = 'i',
        [TL_INT64] = 'i',  [TL_UINT8] = 'u', [TL_UINT16] = 'u', [TL_UINT32] = 'u',
        [TL_UINT64] = 'u', [TL_FP16] = 'f',  [TL_FP32] = 'f',   [TL_FP64] = 'f',
    };

    return kinds[dtype] ? kinds[dtype] : 'V';
}

/* 0 for the packed 4-bit types. */
static size_t item_size_of(tl_dtype dtype) { return tl_dtype_bits(dtype) / 8; }

tl_dtype npy_dtype(const npy_array *array, tl_dtype wanted)
{
    char kind = array->header.kind;
    size_t size = array->header.item_size;

    if (kind == 'V')
        return kind_of(wanted) == 'V' && item_size_of(wanted) == size ? wanted : TL_NO_DTYPE;
    /* ml_dtypes saves this one type as a float, though NumPy cannot load it so. */
    if (kind == 'f' && size == 1)
        return TL_FP8E5M2;
    for (tl_dtype dtype = TL_BOOL; dtype < TL_DTYPE_COUNT; dtype++) {
        if (kind_of(dtype) == kind && item_size_of(dtype) == size)
            return dtype;
    }
    return TL_NO_DTYPE;
}

static bool measure(const char *path, const npy_header *header, size_t *size)
{
    *size = header->item_size;
    for (int i = 0; i < header->rank; i++) {
        if (__builtin_mul_overflow(*size, header->shape[i], size) || *size > PTRDIFF_MAX)
            return fail("%s: its shape is too large", path);
    }
    return true;
}

static void swap_byte_order(bytes elements, size_t item_size)
{
    for (size_t start = 0; start < elements.size; start += item_size) {
        for (size_t low = start, high = start + item_size - 1; low < high; low++, high--) {
            char byte = elements.data[low];
            elements.data[low] = elements.data[high];
            elements.data[high] = byte;
        }
    }
}

static bool reorder_from_fortran(const char *path, npy_array *array)
{
    const npy_header *header = &array->header;
    size_t count = array->elements.size / header->item_size;
    char *ordered = malloc(array->elements.size + 1);

    if (!ordered)
        return fail("%s: out of memory", path);
    for (size_t from = 0; from < count; from++) {
        size_t to = 0, rest = from;
        for (int axis = 0; axis < header->rank; axis++) {
            to = to * header->shape[axis] + rest % header->shape[axis];
            rest /= header->shape[axis];
        }
        memcpy(ordered + to * header->item_size, array->elements.data + from * header->item_size,
               header->item_size);
    }
    free(array->allocation);
    array->allocation = array->elements.data = ordered;
    return true;
}

bool npy_decode(const char *path, bytes file, npy_array *array)
{
    size_t offset, size;

    array->allocation = file.data;
    const char *fault = npy_header_parse(file.data, file.size, &array->header, &offset);
    if (fault)
        return fail("%s: %s", path, fault);
    if (!measure(path, &array->header, &size))
        return false;

    array->elements = (bytes){file.data + offset, file.size - offset};
    /* Surplus bytes may be further arrays, which saving this one would lose. */
    if (array->elements.size != size)
        return fail("%s: it is %s: its shape needs %zu bytes of data, and it has %zu", path,
                    array->elements.size < size ? "cut off" : "too long", size,
                    array->elements.size);
    if (array->header.swapped)
        swap_byte_order(array->elements, array->header.item_size);
    return !array->header.fortran_order || reorder_from_fortran(path, array);
}

bool npy_load(const char *path, npy_array *array)
{
    bytes file;

    return file_read(path, &file) && npy_decode(path, file, array);
}

bool npy_zeros(const char *path, tl_dtype dtype, int rank, const int64_t *shape, npy_array *array)
{
    /* No host has these types; uint8 carries their bits. */
    if (dtype == TL_HF8 || item_size_of(dtype) == 0)
        dtype = TL_UINT8;
    array->header =
        (npy_header){.kind = kind_of(dtype), .item_size = item_size_of(dtype), .rank = rank};
    memcpy(array->header.shape, shape, (size_t)rank * sizeof *shape);
    if (!measure(path, &array->header, &array->elements.size))
        return false;
    array->allocation = array->elements.data = calloc(array->elements.size + 1, 1);
    return array->allocation || fail("%s: out of memory", path);
}

void npy_free(npy_array *array) { free(array->allocation); }

bytes npy_preamble(const npy_array *array, char text[NPY_HEADER_CAPACITY])
{
    npy_header header = array->header;

    header.kind = header.kind == 'V' ? 'V' : kind_of(npy_dtype(array, TL_NO_DTYPE));
    return (bytes){text, npy_header_format(&header, text)};
}
