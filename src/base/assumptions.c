#include "base/assumptions.h"

const tl_assumption_row tl_assumptions[TL_ASSUMPTIONS] = {
    [TL_ASSUME_PLAIN_CALL] =
        {"plain-call",
         "A kernel is called without brackets, and more blocks would show: it asks for its block's "
         "index or the count, prints, uses atomics, or reads memory that it also writes. Under a "
         "core limit such a call takes all the cores that are allowed, whatever the choice.",
         "The manual gives such a call one block, and so does the launcher of August 2026, under "
         "whose release the default is not listed. Today's launcher and its tests give it every "
         "core.",
         {{"one-block", "a call without brackets runs one block"},
          {"all-cores", "a call without brackets runs as many blocks as the chip has cores for"}}},
    [TL_ASSUME_CTRL_ENTRY] =
        {"ctrl-entry",
         "Before it has set bit 48 of the control register, a kernel reads that bit, or gets an "
         "infinity or a NaN from FP16 arithmetic on registers, or casts a register to a float "
         "that cannot hold a value.",
         "The manual gives `0x1000000000000008` as the register's default. A kernel on a 950PR was "
         "measured to start with `0x1001000000000008`.",
         {{"overflow", "a kernel starts with bit 48 of CTRL set, so floats in registers overflow"},
          {"saturate",
           "a kernel starts with bit 48 of CTRL clear, so floats in registers saturate"}}},
    [TL_ASSUME_CAST_SATURATION] =
        {"cast-saturation",
         "A tile is cast from FP32 to FP16 or BF16, and holds a NaN, an infinity or a value too "
         "large for the target.",
         "PTO-ISA asks for a saturating conversion, which is documented to give 0 for a NaN and "
         "the nearest limit for an infinity. But cann-bench's example casts so in cases that must "
         "keep a NaN, and the control register can override the request.",
         {{"finite", "a tile's cast to FP16 or BF16 saturates finite values, and keeps the others"},
          {"all", "a tile's cast to FP16 or BF16 saturates infinities too, and makes a NaN 0"},
          {"none", "a tile's cast to FP16 or BF16 overflows to infinity"}}},
    [TL_ASSUME_CAST_TO_INTEGER] =
        {"cast-to-integer",
         "A tile is cast from FP16 to INT8, UINT8 or INT16, from FP32 or INT32 to INT16, or from "
         "INT64 to INT32, and a value does not fit. Other casts to integers saturate.",
         "PTO-ISA turns saturation off for these six pairs. No measurement shows it, and the "
         "control register that a kernel starts with has casts to integers saturate.",
         {{"wrap", "a tile's cast to this integer keeps the low bits of what does not fit"},
          {"saturate", "a tile's cast to this integer gives the nearest limit"}}},
    [TL_ASSUME_CAST_TO_FP8] =
        {"cast-to-fp8",
         "A tile is cast to E4M3, E5M2 or HF8, and holds an infinity or a value too large for the "
         "target.",
         "PTO-ISA leaves it to bit 48 of the control register, whose value at entry is contested.",
         {{"overflow", "a tile's cast to an 8-bit float overflows to infinity, or in E4M3 to NaN"},
          {"saturate", "a tile's cast to an 8-bit float gives the nearest limit"}}},
    [TL_ASSUME_FP16_OVERFLOW] =
        {"fp16-overflow",
         "Arithmetic on FP16 tiles, or their sum or product, gives an infinity or a NaN.",
         "With bit 48 of the control register clear, FP16 arithmetic is documented to saturate. "
         "Kernels are reported to reach infinity.",
         {{"infinity", "arithmetic on FP16 tiles overflows to infinity, and can give a NaN"},
          {"saturate",
           "arithmetic on FP16 tiles gives the nearest limit for infinity, and 0 for NaN"}}},
    [TL_ASSUME_MATMUL_OVERFLOW] =
        {"matmul-overflow",
         "A matrix product without MX scales meets an infinity or a NaN, or overflows.",
         "Ascend C's manual has these become the largest number and 0 while bit 48 of the control "
         "register is clear. Nothing says how a cube core starts.",
         {{"infinity", "infinities and NaNs pass through a matrix product as in IEEE 754"},
          {"saturate",
           "a matrix product takes the largest number for an infinity, and 0 for a NaN"}}},
    [TL_ASSUME_DRAIN_TO_FP16] =
        {"drain-to-fp16",
         "A sum leaves the accumulator as FP16, and is too large for it.",
         "No source says what happens.",
         {{"infinity", "a sum that leaves the accumulator as FP16 overflows to infinity"},
          {"saturate", "a sum that leaves the accumulator as FP16 gives the nearest limit"}}},
    [TL_ASSUME_DRAIN_TO_FP8] =
        {"drain-to-fp8",
         "A sum leaves the accumulator as an 8-bit float, and is too large for it.",
         "No source says what happens. The 8-bit integers were measured to saturate.",
         {{"saturate",
           "a sum that leaves the accumulator as an 8-bit float gives the nearest limit"},
          {"overflow", "a sum that leaves the accumulator as an 8-bit float overflows"}}},
    [TL_ASSUME_NE_NAN] =
        {"ne-nan",
         "`pl.ne` or `vf.ne` meets a NaN.",
         "Nothing says how the 950 compares a NaN. On the earlier Atlas A2 it is documented to "
         "fail every compare, `ne` included.",
         {{"true", "a NaN is unequal to everything, as in IEEE 754"},
          {"false", "a NaN fails `ne`, as it fails the other compares"}}},
    [TL_ASSUME_ROW_SUM] =
        {"row-sum",
         "The rows of an FP16 tile are summed, and the two roundings give different sums.",
         "A row is summed one register at a time. The manual of August 2026 has an FP16 register "
         "summed in FP32, and today's has each level of the tree rounded to FP16.",
         {{"fp32", "each 256 bytes of an FP16 row are summed in FP32, and rounded once"},
          {"fp16", "the sum of an FP16 row is rounded to FP16 at each level of its tree"}}},
    [TL_ASSUME_REGISTER_SUM] =
        {"register-sum",
         "`vf.reduce_sum` adds FP16 lanes, and the two roundings give different sums.",
         "Today's manual has each level of the tree rounded to FP16, and that of August 2026 has "
         "the lanes summed in FP32.",
         {{"fp16", "the sum of an FP16 register is rounded to FP16 at each level of its tree"},
          {"fp32", "an FP16 register is summed in FP32, and rounded once"}}},
    [TL_ASSUME_SUBC_BORROW] =
        {"subc-borrow",
         "`vf.subc` has an active lane, and the kernel uses the mask that it returns.",
         "Ascend C's manual has the instruction return the carry of `src0 + ~src1 + borrow_src`. "
         "PyPTO's page gives the mask the opposite sense.",
         {{"clear", "vf.subc clears a lane of its mask where it borrows"},
          {"set", "vf.subc sets a lane of its mask where it borrows"}}},
    [TL_ASSUME_SCALAR_TO_INTEGER] =
        {"scalar-to-integer",
         "Outside SIMT code, `pl.astype` converts an FP32 or FP16 scalar to an integer of 8 or 16 "
         "bits that cannot hold it.",
         "PyPTO leaves it to a C++ cast, whose result is undefined.",
         {{"saturate", "a float scalar that does not fit a narrow integer gives the nearest limit"},
          {"wrap", "a float scalar that does not fit a narrow integer keeps its low bits"}}},
    [TL_ASSUME_SORT_TIES] =
        {"sort-ties",
         "A sort or a merge has to order two equal values.",
         "The manual has ties go to the lower index. One report from a 950 warns against relying "
         "on their order.",
         {{"lower", "of equal values, a sort puts the one with the lower index first"},
          {"higher", "of equal values, a sort puts the one with the higher index first"}}},
    [TL_ASSUME_SORT_NAN] = {"sort-nan",
                            "A sort or a merge has to order a NaN and a number.",
                            "The manual leaves a NaN's place open.",
                            {{"first", "a sort puts a NaN before all numbers"},
                             {"last", "a sort puts a NaN after all numbers"}}},
};
