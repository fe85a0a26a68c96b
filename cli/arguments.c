#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "fail.h"

/* ---- Scalars. The launch checks that each value suits its parameter. ---- */

static bool parse_integer(const char *word, tl_arg *arg)
{
    const char *digits = word + (*word == '-' || *word == '+');
    int base = digits[0] == '0' && tolower((unsigned char)digits[1]) == 'x' ? 16 : 10;
    char *end;

    errno = 0;
    if (!isdigit((unsigned char)*digits))
        return false;
    if (*word == '-') {
        *arg = (tl_arg){.kind = TL_ARG_INT, .i = strtoll(word, &end, base)};
    } else {
        uint64_t value = strtoull(word, &end, base);
        *arg = (tl_arg){.kind = value > INT64_MAX ? TL_ARG_UINT : TL_ARG_INT, .u = value};
    }
    if (*end != '\0')
        errno = 0;
    return *end == '\0' && errno == 0;
}

static bool parse_scalar(const tl_param *param, const char *word, tl_arg *arg)
{
    if (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0) {
        *arg = (tl_arg){.kind = TL_ARG_INT, .i = strcasecmp(word, "true") == 0};
        return true;
    }
    bool wants_integer = param->dtype >= TL_BOOL && param->dtype <= TL_UINT64;
    if (wants_integer && parse_integer(word, arg))
        return true;
    bool too_large = wants_integer && errno == ERANGE;

    char *end;
    errno = 0;
    *arg = (tl_arg){.kind = TL_ARG_FLOAT, .f = strtod(word, &end)};
    if (end == word || *end != '\0')
        return fail("`%s` takes a number, not '%s'", param->name, word);
    if (too_large || (errno == ERANGE && isinf(arg->f)))
        return fail("%s is out of range for `%s`", word, param->name);
    return true;
}

/* ---- Arrays ---- */

typedef struct shape {
    int rank; /* 0 if the shape is unknown. */
    int64_t dims[TL_MAX_RANK];
} shape;

/* Reads text such as "64x128". Any other text has rank 0. */
static shape parse_shape(const char *text)
{
    shape parsed = {0};

    while (parsed.rank < TL_MAX_RANK && isdigit((unsigned char)*text)) {
        char *end;
        parsed.dims[parsed.rank++] = strtoll(text, &end, 10);
        if (*end == '\0')
            return parsed;
        if (*end != 'x')
            break;
        text = end + 1;
    }
    return (shape){0};
}

static bool create_output(const tl_param *param, const char *path, shape given, npy_array *array)
{
    if (given.rank > 0)
        return npy_zeros(path, param->dtype, given.rank, given.dims, array);

    bool fixed = param->kind == TL_PARAM_TENSOR;
    for (int i = 0; i < param->rank; i++)
        fixed = fixed && param->shape[i] != TL_DYNAMIC;
    if (!fixed)
        return fail("%s does not exist, and the shape of `%s` is not fixed: give it after the "
                    "path, as in %s:64x128",
                    path, param->name, path);
    memcpy(given.dims, param->shape, sizeof given.dims);
    if (param->in_nibbles)
        given.dims[param->rank - 1] /= 2;
    return npy_zeros(path, param->dtype, param->rank, given.dims, array);
}

static array_file *open_file(arguments *loaded, const tl_param *param, const char *path,
                             shape given)
{
    char *resolved = file_resolve(path);

    if (!resolved)
        return NULL;
    for (size_t i = 0; i < loaded->file_count; i++) {
        if (strcmp(loaded->files[i].path, resolved) == 0) {
            free(resolved);
            return &loaded->files[i];
        }
    }
    array_file *file = &loaded->files[loaded->file_count++];
    file->path = resolved;
    bool is_new = param->written && access(resolved, F_OK) != 0;
    bool ok =
        is_new ? create_output(param, path, given, &file->array) : npy_load(path, &file->array);
    return ok ? file : NULL;
}

static bool bind_file(const tl_param *param, const char *word, shape given, array_file *file,
                      tl_arg *arg)
{
    const npy_header *header = &file->array.header;
    tl_dtype dtype = npy_dtype(&file->array, param->dtype);

    if (dtype == TL_NO_DTYPE)
        return fail("%s: its dtype is '%c%zu', but `%s` takes %s", word, header->kind,
                    header->item_size, param->name, tl_dtype_name(param->dtype));
    if (given.rank > 0 && (given.rank != header->rank ||
                           memcmp(given.dims, header->shape, given.rank * sizeof(int64_t)) != 0))
        return fail("%s: the file exists with another shape", word);
    if (param->written && !output_check(file->path))
        return false;

    file->written |= param->written;
    *arg = (tl_arg){.kind = TL_ARG_ARRAY,
                    .array = {.data = file->array.elements.data,
                              .dtype = dtype,
                              .rank = header->rank,
                              .shape = header->shape}};
    return true;
}

static bool load_array(arguments *loaded, const tl_param *param, const char *word, tl_arg *arg)
{
    if (strcmp(word, "None") == 0) {
        *arg = (tl_arg){.kind = TL_ARG_NONE};
        return true;
    }
    const char *colon = strrchr(word, ':');
    shape given = parse_shape(colon ? colon + 1 : "");
    char *path = given.rank > 0 ? strndup(word, (size_t)(colon - word)) : strdup(word);
    if (!path)
        return fail("out of memory");
    array_file *file = open_file(loaded, param, path, given);
    free(path);
    return file && bind_file(param, word, given, file, arg);
}

bool arguments_load(arguments *loaded, const tl_program *program, char *const *words)
{
    size_t count = tl_program_param_count(program);

    *loaded = (arguments){.args = calloc(count + 1, sizeof *loaded->args),
                          .files = calloc(count + 1, sizeof *loaded->files)};
    if (!loaded->args || !loaded->files)
        return fail("out of memory");
    for (size_t i = 0; i < count; i++) {
        const tl_param *param = tl_program_param(program, i);
        bool ok = param->kind == TL_PARAM_SCALAR
                      ? parse_scalar(param, words[i], &loaded->args[i])
                      : load_array(loaded, param, words[i], &loaded->args[i]);
        if (!ok)
            return false;
    }
    return true;
}

bool arguments_stage(const arguments *loaded, output **list)
{
    for (size_t i = 0; i < loaded->file_count; i++) {
        const array_file *file = &loaded->files[i];
        char text[NPY_HEADER_CAPACITY];
        bytes parts[] = {npy_preamble(&file->array, text), file->array.elements};
        if (file->written && !output_stage(list, file->path, parts, 2))
            return false;
    }
    return true;
}

void arguments_free(arguments *loaded)
{
    for (size_t i = 0; i < loaded->file_count; i++) {
        free(loaded->files[i].path);
        npy_free(&loaded->files[i].array);
    }
    free(loaded->files);
    free(loaded->args);
}
