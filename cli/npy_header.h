/* The header of a .npy file: a magic string, a version, a length and a Python dict. */
#ifndef CLI_NPY_HEADER_H
#define CLI_NPY_HEADER_H

#include <tilelab.h>

#define NPY_HEADER_CAPACITY 320 /* Holds any header that npy_header_format writes. */

typedef struct npy_header {
    char kind; /* NumPy's letter, such as 'f', or 'V' for bytes of no stated type. */
    size_t item_size;
    bool swapped; /* Not in the host's byte order. */
    bool fortran_order;
    int rank;
    int64_t shape[TL_MAX_RANK];
} npy_header;

/* Reads versions 1 to 3. Returns what is wrong with the file, or NULL. */
const char *npy_header_parse(const char *file, size_t file_size, npy_header *header,
                             size_t *data_offset);

/* Writes version 1, for data in C order and the host's byte order. Returns the size. */
size_t npy_header_format(const npy_header *header, char text[NPY_HEADER_CAPACITY]);

#endif
