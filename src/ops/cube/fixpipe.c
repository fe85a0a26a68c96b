#include "ops/cube/fixpipe.h"

static bool refuse(tl_verifier *v)
{
    return tl_refuse(v, TL_NOT_SUPPORTED, "a source in MemorySpace.Acc is not supported yet");
}

static const tl_family store = {.operands = {TL_STORE_OPERANDS("offsets")}, .verify = refuse};
static const tl_family move = {.operands = {TL_MOVE_OPERANDS}, .verify = refuse};
static const tl_family insert = {.operands = {TL_INSERT_OPERANDS}, .verify = refuse};

const tl_op tl_acc_store_ops[] = {{"store", &store, .doc = ""}, {"store_tile", &store, .doc = ""}};
const tl_op tl_acc_move_op = {"move", &move, .doc = ""};
const tl_op tl_acc_insert_op = {"insert", &insert, .doc = ""};
