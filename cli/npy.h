/* Arrays from and to .npy files. Every function prints why it failed. */
#ifndef CLI_NPY_H
#define CLI_NPY_H

#include "files.h"
#include "npy_header.h"

typedef struct npy_array {
    npy_header header;
    bytes elements; /* In C order and the host's byte order, whatever the file has. */
    void *allocation;
} npy_array;

/* Start from a zeroed array, and call npy_free whether or not these succeed. */
bool npy_load(const char *path, npy_array *array);
/* Takes over `file`, which came from malloc. */
bool npy_decode(const char *path, bytes file, npy_array *array);
bool npy_zeros(const char *path, tl_dtype dtype, int rank, const int64_t *shape, npy_array *array);
void npy_free(npy_array *array);

/* NumPy saves bf16 and fp8 as bytes of no stated type: those count as `wanted` if it is such a
 * type, of the same size. TL_NO_DTYPE if the elements have no tl_dtype. */
tl_dtype npy_dtype(const npy_array *array, tl_dtype wanted);

/* What comes before the elements in the array's file. */
bytes npy_preamble(const npy_array *array, char text[NPY_HEADER_CAPACITY]);

#endif
