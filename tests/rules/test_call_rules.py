from helpers.twins import rule_tests

CASES = {
    "argument-unpacking": [
        """
            a=Vec.FP32[8,64]
            pair = (a, a)
            pl.add(a, <<a, a|*pair>>)
        """,
        """
            n=INT64
            size = <<round(*PAIR)|first(*PAIR)>>
            module:
            PAIR = (8, 1)
            def first(a, b):
                return a
        """,
        """
            a=Vec.FP32[8,64]
            kind = pl.TileType(shape=[8, 64], <<dtype=pl.DT_FP32|**{"dtype": pl.DT_FP32}>>)
        """,
    ],
    "operand-by-position": [
        """
            x=GM.FP32[8,64] a=Vec.FP32[8,64]
            pl.load(a, <<|src_tensor=>>x, offsets=[0, 0])
        """,
        """
            a=Vec.FP32[8,64]
            vf:
            v = vf.load_align(a, <<|offset=>>64)
        """,
    ],
    "min-max-arguments": """
        n=INT64
        most = max(<<max(1, 2)|1, 2>>, 3)
    """,
    "make-tile-size-none": """
        n=INT64
        kind = pl.TileType(shape=[8, 64], dtype=pl.DT_FP32)
        a = pl.make_tile(kind, addr=0, size=<<2048|None>>)
    """,
    "constexpr-removed": """
        n=INT64
        if <<2 > 1|pl.constexpr(2 > 1)>>:
            pass
    """,
    "constexpr-condition": """
        n=INT64
        if pl.constexpr(2 > 1<< and 3 > 1)|) and 3 > 1>>:
            pass
    """,
    "sync-only-removed": """
        n=INT64
        kernel:
        for _ in pl.range(2):
            with pl.section_vector():
                idle()
        module:
        @pl.pipeline.stage
        def idle():
            pass
        JIT = {"pipeline": pl.pipeline.PipelineConfig(<<preload=0|sync_only=True>>)}
    """,
    "python-method": """
        n=INT64
        bits = <<BITS|math.log2(8)>>
        module:
        import math
        BITS = math.log2(8)
    """,
    "python-call-namesake": """
        n=INT64
        root = <<8**0.5|math.sqrt(8)>>
        module:
        import math
    """,
    "function-by-name": """
        n=INT64
        twice = <<double|helpers.double>>(n)
        module:
        import types
        def double(n):
            return 2 * n
        helpers = types.SimpleNamespace(double=double)
    """,
    "helper-keywords": """
        n=INT64
        twice = double(<<|n=>>n)
        module:
        def double(n):
            return 2 * n
    """,
    "helper-recursion": """
        n=INT64
        less = down(n)
        module:
        def down(n):
            return <<n - 1|down(n - 1)>>
    """,
    "helper-is-compiled": [
        """
            n=INT64
            twice = double(<<|n=>>4)
            module:
            def double(n):
                return 2 * n
        """,
        """
            n=INT64
            size = triangle(4)
            module:
            def triangle(n<<: int|>>):
                total = 0
                for i in range(n):
                    total += i
                return total
        """,
    ],
    "function-keywords": """
        n=INT64
        wait(<<|turns=>>n)
        module:
        @pl.vector_function
        def wait(turns):
            vf.mem_bar()
    """,
    "parameter-kinds": """
        n=INT64
        twice = double(n)
        module:
        def double(n<<|, /, *rest>>):
            return 2 * n
    """,
    "kernel-result": [
        """
            n=INT64
            return<<| n>>
        """,
        """
            n=INT64
            simt:
            return<<| n>>
        """,
    ],
    "return-annotation": """
        n=INT64
        idle[32](n)
        module:
        @pl.vector_function(mode="simt", max_threads=32)
        def idle(n) -> <<None|"None">>:
            pass
    """,
    "annotation-form": [
        """
            n=INT64
            twice = double(<<4|n>>)
            module:
            def double(n: int):
                return 2 * n
        """,
        """
            n=INT64
            idle[32](n)
            module:
            @pl.vector_function(mode="simt", max_threads=32)
            def idle(n: <<pl.DT_INT64|pl.Scalar[pl.DT_INT64]>>):
                pass
        """,
    ],
    "annotation-type": [
        """
            n=<<INT64|FP32>>
            idle[32](n)
            module:
            @pl.vector_function(mode="simt", max_threads=32)
            def idle(n: pl.DT_INT32):
                pass
        """,
        """
            x=GM.<<FP16|INT32>>[8]
            ignore(x)
            module:
            def ignore(x: pl.Tensor[[8], pl.DT_FP32]):
                pass
        """,
        """
            x=GM.FP32[8] n=FP32
            ignore(<<n|x>>)
            module:
            def ignore(x: pl.DT_FP32):
                pass
        """,
        """
            n=INT32
            simt:
            half = halve(n)
            module:
            @pl.vector_function(mode="simt")
            def halve(n) -> <<pl.DT_INT64|pl.DT_FP32>>:
                return n // 2
        """,
    ],
    "tile-annotation": """
        a=Vec.FP32[8,64]
        ignore(a)
        module:
        def ignore(a<<|: pl.Tile[[8, 64], pl.DT_FP32]>>):
            pass
    """,
}

test_rule = rule_tests("call", CASES)
