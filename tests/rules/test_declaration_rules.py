from helpers.twins import rule_tests

CASES = {
    "make-tile-size": """
        n=INT64
        pl.make_tile(pl.TileType([8, 64], pl.DT_FP32), addr=0<<|, size=2048>>)
    """,
}

test_rule = rule_tests("declaration", CASES)
