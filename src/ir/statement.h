/* Reads one line of IR: `%a, %b = name value, key=value @place`, or `label:`. */
#ifndef TL_IR_STATEMENT_H
#define TL_IR_STATEMENT_H

#include "ir/names.h"
#include "ir/program.h"

typedef struct tl_reader {
    tl_arena *arena;
    tl_report *report;
    const tl_place *place; /* Blamed for errors. */
    tl_body *body;         /* Receives the registers. */
    tl_names registers;
    tl_names variables;
    tl_names literals;
    const char *at;
    uint32_t value_count; /* So far. */
} tl_reader;

/* An empty line leaves the statement nameless. */
bool tl_read_statement(tl_reader *reader, const char *line, tl_statement *statement,
                       bool *is_label);
/* Reads the value at reader->at. */
bool tl_read_value(tl_reader *reader, tl_value *value);
/* The register spelled `name`, made at its first mention. */
tl_register *tl_named_register(tl_reader *reader, const char *name);
bool tl_bad_ir(const tl_reader *reader, const char *format, ...) TL_PRINTF(2);

#endif
