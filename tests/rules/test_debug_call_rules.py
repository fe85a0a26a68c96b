from helpers.twins import rule_tests

CASES = {
    "dump-workspace": "w=GM.FP32[<<16|8>>,16] c=Acc.FP32[16,16]\npl.dump_data(c, workspace=w)",
    "format-conversion": 'n=INT64\npl.printf("%<<d|ld>>", n)',
    "format-count": 'n=INT64\npl.printf("%d", n<<|, n>>)',
    "format-dtype": 'n=INT64\npl.printf("%<<d|f>>", n)',
    "format-sign": [
        'n=<<UINT64|INT64>>\npl.printf("%d %x", 1, n)',
        'n=UINT8\npl.pto_assert(n > 0, "%<<u|d>>", n + n)',
    ],
    "format-flags": [
        'n=FP32\npl.printf("%d %<<|.2>>f", 1, n)',
        'n=INT64\npl.pto_assert(n > 0, "%<<|-4>>d", n)',
    ],
    "format-precision": 'n=FP32\npl.printf("%.<<0|>>f", n)',
    "assert-condition": "n=INT64\npl.pto_assert(n<< > 0|>>)",
    "dump-dtype": "a=Vec.<<FP4E2M1|INT4>>[1,64]\npl.dump_data(a)",
    "dump-space": [
        "a=<<Vec|Mat>>.FP16[16,16]\npl.dump_data(a)",
        "x=GM.FP32[16,16] c=Acc.FP32[16,16]\npl.dump_data(c<<, workspace=x|>>)",
    ],
    "dump-window-pair": "a=Vec.FP32[8,8]\npl.dump_data(a, [0, 0]<<, [1, 1]|>>)",
    "dump-window": [
        "a=Vec.FP32[8,8]\npl.dump_data(a, [0, 4], [1, <<4|5>>])",
        "x=GM.FP32[8,8] n=INT64\npl.dump_data(x, [<<7|8>>, 0], [n, 1])",
    ],
    "stamp-pipe": [
        "n=INT64\npl.mark_stamp(pl.PipeType.<<V|M>>, 0)",
        """
            n=INT64
            cube:
            pl.mark_stamp(pl.PipeType.<<MTE3|V>>, 0)
        """,
        "n=INT64\npl.mark_stamp(pl.PipeType.<<S|ALL>>, 0)",
    ],
    "stamp-id": "n=INT64\npl.mark_stamp(pl.PipeType.S, <<1|True>>)",
    "stamp-repeated": [
        """
            n=INT64
            for i in pl.range(3):
                pl.mark_stamp(pl.PipeType.S, 4)
            pl.mark_stamp(pl.PipeType.V, <<5|4>>)
        """,
        """
            n=INT64
            kernel:
            with pl.section_<<cube|vector>>():
                mark()
            with pl.section_vector():
                mark()
            module:
            def mark():
                pl.mark_stamp(pl.PipeType.S, 0)
        """,
    ],
}

test_rule = rule_tests("debug_call", CASES)
