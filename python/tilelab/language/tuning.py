"""Options that tune the device, and have no effect on a CPU."""

import enum


class SkCap(enum.Flag):
    """What the device may do when it fuses a kernel with others. Members combine with `|`."""

    CAP_0_SK_ONLY = 0
    CAP_1_EARLY_START_WAIT = 1
    CAP_2_EARLY_START_SET = 2
    CAP_4_DISABLE_DCCI_ALL = 4
    CAP_8_DISABLE_BATCHMODE_CHECK = 8
    CAP_16_BLOCKDIM_SCALE_UP = 16
