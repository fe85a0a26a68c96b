from helpers.twins import rule_tests

CASES = {
    "vf-scalar-name": """
        n=INT32
        vf:
        <<lanes|n>> = vf.full(n, dtype=pl.DT_INT32)
    """,
    "vf-register-alias": [
        f"""
            t=Vec.FP32[1,64]
            vf:
            m = vf.create_mask()
            a = vf.load_align(t, 0)
            {lines}
            vf.store_align(t, a, m)
        """
        for lines in (
            "b = <<vf.move(a, m)|a>>; b = vf.add(b, b, m)",
            "b = a; <<b = a|a = vf.add(a, a, m)>>; vf.store_align(t, b, m)",
            "b = a; b = vf.add(b, b, m); <<a = b|pass>>",
        )
    ],
    "vf-outside-function": """
        n=INT64
        <<pass|pl.Vf.mem_bar()>>
    """,
    "vf-while": """
        n=INT64
        vf:
        <<for _ in pl.range(n)|while n < 0>>:
            vf.mem_bar()
    """,
    "vf-conditional": """
        n=INT64
        vf:
        lanes = <<pl.min(n, 8)|n if n < 8 else 8>>
    """,
    "vf-return": """
        n=INT64
        vf:
        if n > 0:
            <<pass|return>>
    """,
    "vf-range-step": """
        n=INT64
        vf:
        for i in pl.range(0, n, <<2|n>>):
            vf.mem_bar()
    """,
    "vf-scalar-division": [
        """
            n=INT64
            vf:
            half = n <<//|/>> 2
        """,
        """
            n=<<INT64|FP32>>
            vf:
            rest = n % 2
        """,
        """
            n=INT64
            vf:
            third = 1.0 <<*|/>> 3
        """,
    ],
    "vf-slice": """
        a=Vec.FP32[8,64]
        vf:
        x = vf.load_align(<<a, [1, 0]|a[1:2, :], 0>>)
    """,
    "vf-helper": """
        n=INT64
        vf:
        wait()
        module:
        <<@pl.vector_function|>>
        def wait():
            pass
    """,
    "vf-other-call": """
        n=INT64
        vf:
        turns = <<pl.max|pl.ceildiv>>(n, 64)
    """,
    "vf-result-assigned": [
        """
            a=Vec.FP32[8,64] n=INT64
            vf:
            every = vf.create_mask()
            x = vf.load_align(a, 0)
            y = vf.add(<<x|vf.mul(x, x, every)>>, x, vf.create_mask())
        """,
        """
            a=Vec.FP32[8,64] n=INT64
            vf:
            every = vf.create_mask()
            x = vf.load_align(a, 0)
            <<low, high = vf.interleave(x, x)|low = vf.interleave(x, x)[0]>>
        """,
        """
            a=Vec.FP32[8,64] n=INT64
            vf:
            every = vf.create_mask()
            x = vf.load_align(a, 0)
            <<y = |>>vf.abs(x, every)
        """,
    ],
    "vf-register-type": [
        """
            a=Vec.FP32[8,64] n=INT64
            vf:
            every = vf.create_mask()
            x = vf.load_align(a, 0)
            <<y|x>> = vf.astype(x, every, dtype=pl.DT_INT32)
        """,
        """
            a=Vec.FP32[8,64] n=INT64
            vf:
            every = vf.create_mask()
            x = vf.load_align(a, 0)
            <<y|x>> = vf.gt(x, 0.0, every)
        """,
    ],
    "vf-operand-by-position": """
        a=Vec.FP32[8,64] n=INT64
        vf:
        every = vf.create_mask()
        x = vf.load_align(a, 0)
        y = vf.add(x, x, <<|preg=>>every)
    """,
    "vf-option-by-keyword": """
        a=Vec.FP32[8,64] n=INT64
        vf:
        every = vf.create_mask()
        x = vf.load_align(a, 0)
        y = vf.add(x, x, every, <<mode=|>>pl.MergeMode.ZEROING)
    """,
    "vf-unknown-keyword": """
        a=Vec.FP32[8,64] n=INT64
        vf:
        every = vf.create_mask()
        x = vf.load_align(a, 0)
        y = vf.add(x, x, every<<|, previous=x>>)
    """,
    "simt-call-form": """
        n=INT64
        idle<<[32]|>>(n)
        module:
        @pl.vector_function(mode="simt", max_threads=32)
        def idle(n):
            pass
    """,
    "simt-result": """
        n=INT64
        simt:
        result = same(n)
        module:
        @pl.vector_function(mode="simt")
        def same(n):
            return n<<|, n>>
    """,
    "simt-parameters": [
        """
            n=INT64
            idle[32](n, <<2|pl.DT_FP32>>)
            module:
            @pl.vector_function(mode="simt", max_threads=32)
            def idle(n, option):
                pass
        """,
        """
            n=INT64
            idle[32](n)
            module:
            @pl.vector_function(mode="simt", max_threads=32)
            def idle(n<<|=1>>):
                pass
        """,
    ],
    "simt-argument-types": """
        n=INT64 m=<<INT32|FP32>>
        idle[32](n)
        idle[32](m)
        module:
        @pl.vector_function(mode="simt", max_threads=32)
        def idle(n):
            pass
    """,
    "simt-older-spelling": [
        """
            n=INT64
            idle[32](n)
            module:
            @<<pl.vector_function(mode="simt", |pl.simt.function(>>max_threads=32)
            def idle(n):
                pass
        """,
        """
            n=INT64
            <<idle[32](n)|pl.simt.launch(idle, threads=32, args=(n,))>>
            module:
            @pl.vector_function(mode="simt", max_threads=32)
            def idle(n):
                pass
        """,
    ],
}

test_rule = rule_tests("function_body", CASES)
