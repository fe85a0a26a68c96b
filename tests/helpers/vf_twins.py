"""Cases for helpers.twins that lie in a vector function."""

_SHORT = {
    "Merge.": "pl.MergeMode.",
    "Load.": "pl.LoadDist.",
    "Store.": "pl.StoreDist.",
    "Copy.": "pl.DataCopyMode.",
    "Round.": "pl.VFRoundMode.",
    "Saturate.": "pl.SaturateMode.",
    "Layout.": "pl.CastLayout.",
    "DT_": "pl.DT_",
}


def case(lines, first="FP32", second=None, *, scalar="INT64"):
    """`x` and `y` are loaded from the tiles `t` and `u`, `m` is a full mask, and `n` is 1.

    Semicolons separate the lines, and enums have short names.
    """
    for short, full in _SHORT.items():
        lines = lines.replace(short, full)
    head = f"t=Vec.{first}[8,256] u=Vec.{second or first}[8,256] n={scalar}\nvf:\n"
    loads = (
        "m = vf.create_mask(dtype=pl.DT_UINT8); x = vf.load_align(t, 0); y = vf.load_align(u, 0)"
    )
    return head + f"{loads}; {lines}".replace("; ", "\n")
