from helpers.twins import rule_tests

CASES = {
    "name-defined": """
        n=INT64
        a = <<n|m>>
    """,
    "variable-on-some-paths": [
        """
            n=INT64
            if n > 0:
                a = 1
            else:
                <<a|b>> = 2
            c = a
        """,
        """
            n=INT64
            <<last = 0|pass>>
            for i in pl.range(n):
                last = i
            c = last
        """,
        """
            n=INT64
            for i in pl.range(n):
                pass
            c = <<n|i>>
        """,
        """
            n=INT64
            while True:
                a = n
                <<break|if n > 0:
                    break>>
            c = a
        """,
        """
            n=INT64
            if n > 0:
                a = 1
            if n > 1:
                a = 2
            <<else:
                a = 3|>>
            c = a
        """,
    ],
    "variable-kind": """
        a=Vec.FP32[8,64] n=INT64
        b = n if n > 0 else <<1|a>>
    """,
    "branch-variable-type": [
        """
            n=INT64 m=INT32
            if n > 0:
                a = m
            else:
                a = n
            b = <<n|a>>
        """,
        """
            n=INT64
            a = 1.0 if n > 0 else <<0.0|0>>
        """,
        """
            n=INT64
            a = sign(n)
            module:
            def sign(n):
                if n > 0:
                    return 1
                return <<0|False>>
        """,
        """
            x=GM.FP32[8] y=GM.FP32[<<8|16>>] n=INT64
            z = x if n > 0 else y
        """,
    ],
    "loop-variable-type": [
        """
            x=GM.INT64[1] n=INT64 m=<<UINT16|UINT32>>
            last = pl.const(0, pl.DT_INT32)
            for i in pl.range(n):
                last = m
            x[0] = last
        """,
        """
            n=INT64 m=<<UINT8|INT8>>
            unread = pl.const(0, pl.DT_UINT32)
            for i in pl.range(n):
                unread = m
        """,
        """
            n=INT64 p=FP32
            total = <<0.0|0>>
            for i in pl.range(n):
                total = total + p
        """,
        """
            n=INT64 m=INT32
            while m > 0:
                m = <<pl.astype(m - 1, pl.DT_INT32)|m - 1>>
        """,
        """
            n=INT64 p=FP32
            unread = <<p|n>>
            for i in pl.range(n):
                for j in pl.range(n):
                    unread = p
        """,
        """
            a=Vec.FP32[8,64] n=INT64
            unread = <<n|a>>
            for i in pl.range(n):
                unread = i
        """,
    ],
    "conditional-types": [
        """
            n=INT64 m=<<INT32|FP32>>
            b = m if n > 0 else n
        """,
        """
            a=Vec.FP32[8,64] n=INT64
            kind = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
            group = pl.make_tile_group(type=kind, addrs=4096, mutex_ids=[0, 1])
            chosen = group[0] if n > 0 else <<group[1]|a>>
        """,
    ],
    "chosen-group": """
        n=INT64
        kind = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
        g = pl.make_tile_group(type=kind, addrs=0, mutex_ids=[0])
        h = pl.make_tile_group(type=kind, addrs=4096, mutex_ids=[1])
        chosen = <<g[0] if n > 0 else h[0]|(g if n > 0 else h)[0]>>
    """,
}

test_rule = rule_tests("variable", CASES)
