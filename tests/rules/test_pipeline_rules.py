import textwrap

import pytest

from helpers.pipelines import run_pipeline
from helpers.twins import rule_tests

MODULE = """
JIT = dict(pipeline=pl.pipeline.PipelineConfig({config}))

def group(space, address, ids, forward=None, backward=None):
    kind = pl.TileType(shape=[16, 16], dtype=pl.DT_FP32, target_memory=space)
    return pl.make_tile_group(
        type=kind, addrs=address, mutex_ids=ids, fwd_ids=forward, bwd_ids=backward)

def local(address, ids):
    return group(pl.MemorySpace.Vec, address, ids)

def shared(ids, forward):
    return group(pl.MemorySpace.Vec, 0, ids, forward, [2])

def prologue():
    for_now = local(0, [6])
    with pl.section_vector():
        pl.expands(for_now[0], 0.0)

def first_of(tiles):
    return tiles[0]

@pl.vector_function(mode="simt", max_threads=32)
def threads(x):
    pass

@pl.pipeline.stage
def fill(tiles, c):
    tile = tiles.next()
    pl.move(tile, c)

@pl.pipeline.stage
def use(tiles):
    tile = tiles.next()
    pl.expands(tile, 0.0)

@pl.pipeline.stage
def idle(value):
    pass

@pl.pipeline.stage
def rest(value):
    {rest}
"""
FILL, USE, IDLE, REST = "fill(g, c)", "use(g)", "idle(0)", "rest(g)"


def cube(call):
    return f"with pl.section_cube():\n    {call}\n"


def vector(call):
    return f"with pl.section_vector():\n    {call}\n"


def loop(*lines, over="2", name="i"):
    return f"for {name} in pl.range({over}):\n" + textwrap.indent("".join(lines), "    ")


PAIR = cube(FILL), vector(USE)


def case(body=None, before="", ids="[0, 1], [0]", config="preload=2", rest="pass"):
    return (
        f"x=GM.FP32[16,16] c=Acc.FP32[16,16] n=INT64\nkernel:\ng = shared({ids})\n{before}\n"
        f"{body or loop(*PAIR)}\nmodule:\n{MODULE.format(config=config, rest=rest)}"
    )


def either(kept, broken, **options):
    return case(f"<<{kept}|{broken}>>", **options)


def resting(rest):
    return case(loop(*PAIR, cube(IDLE), vector(REST)), rest=rest)


def declared(address, ids):
    kind = "pl.TileType(shape=[16, 16], dtype=pl.DT_FP32)"
    return f"pl.make_tile_group(type={kind}, addrs={address}, mutex_ids={ids})"


STRUCT = 's = pl.struct("S", turn=0)\n'
GIVEN_STRUCT = (*PAIR, cube("idle(s)"))
OTHER = "h = local(0x4000, [4, 5])"

CASES = {
    "preload-list": case(config="preload=<<2|[2]>>"),
    "preload-count": case(config="preload=<<[2]|[2, 2]>>"),
    "loop": either(loop(*PAIR), "".join(PAIR)),
    "one-loop": either(loop(*PAIR), loop(*PAIR) + loop(cube(IDLE))),
    "shared-loop": either(
        loop(*PAIR) + loop(cube(IDLE)), loop(loop(*PAIR), loop(cube(IDLE)), name="j")
    ),
    "loop-step": case(loop(*PAIR, over="<<0, 2, 1|2, 0, -1>>")),
    "loop-return": case(loop("if n == 0:\n    <<break|return>>\n", *PAIR)),
    "reserved-name": case(before="<<task|_pl_task_id>> = 0"),
    "simt": case(before=vector("<<pass|threads[32](x)>>")),
    "stage-section": [
        either(loop(*PAIR), loop(*PAIR, IDLE)),
        case(loop(cube(FILL), vector(f"{USE}<<|; {IDLE}>>"))),
    ],
    "stage-alone": [
        either(loop("k = i\n", *PAIR), loop(cube(FILL), "k = i\n", vector(USE))),
        case(loop(cube(FILL), vector(f"<<|k = i; >>{USE}"))),
    ],
    "stage-branch": case(loop(*PAIR, "if <<1|n>> == 1:\n", textwrap.indent(cube(IDLE), "    "))),
    "stage-alternation": either(loop(*PAIR, cube(IDLE)), loop(*PAIR, vector(IDLE))),
    "stage-once": case(loop(*PAIR, cube(IDLE), vector("<<rest|idle>>(0)"))),
    "stage-result": resting("return<<| 1>>"),
    "stage-nesting": resting("<<pass|idle(0)>>"),
    "helper-result": resting("tile = <<value[0]|first_of(value)>>"),
    "struct-argument": [
        either(STRUCT + loop(*GIVEN_STRUCT), loop(STRUCT, *GIVEN_STRUCT)),
        case(loop(*GIVEN_STRUCT), before='s = pl.<<struct(|struct_array(2, >>"S", turn=0)'),
    ],
    "outer-slot": [
        case(loop(picks, loop(*PAIR), name="j"), before=OTHER)
        for picks in ["a = h.next()\n<<b|a>> = h.next()\n", "a = <<h.next()|(h.next(), 1)>>\n"]
    ],
    "group-place": [
        either(f"{OTHER}\n{loop(*PAIR)}", loop(f"{OTHER}\n", *PAIR)),
        resting("<<pass|local(0x4000, [4])>>"),
    ],
    "buffer-in-stage": resting("<<pass|group(pl.MemorySpace.Vec, 0x4000, [4], [5])>>"),
    "event-ids": case(ids="[0, 1, 3], <<[0]|[0, 1]>>"),
    "buffer-pairing": resting("<<pass|pl.expands(value[0], 0.0)>>"),
    "buffer-users": [
        case(before="h = group(pl.MemorySpace.Vec, 0x4000, [4]<<|, [5]>>)"),
        case(loop(cube(f"<<{FILL}|{IDLE}>>"), vector(USE))),
    ],
    "buffer-neighbours": either(
        loop(*PAIR), loop(cube(FILL), vector(IDLE), cube(REST), vector(USE)), config="preload=0"
    ),
    "buffer-slots": case(ids="<<[0, 1]|[0]>>, [0]"),
    "buffer-outside": [
        case(loop("t = <<h|g>>.current()\n", *PAIR), before=OTHER),
        case(loop(vector("pl.expands(t, 0.0)"), *PAIR), before=f"{OTHER}\nt = <<h|g>>[0]"),
    ],
    "reuse-pairs": case(
        before=f"h = {declared(0, [0, 1])}\nk = {declared('<<0x4000|0>>', [0, 1])}"
    ),
    "reuse-slots": [
        case(before=f"h = {declared(0, '<<[0, 1]|[0]>>')}"),
        case(before=f"<<prologue()|h = {declared(0, [6])}>>"),
        case(
            loop(*PAIR, cube(IDLE), vector("rest(h)")),
            "h = local(0, <<[0, 1]|[0]>>)",
            rest="pl.expands(value[0], 0.0)",
        ),
    ],
    "reuse-locks": case(before=f"h = {declared(0, '<<[0, 1]|[4, 5]>>')}"),
}

test_rule = rule_tests("pipeline", {f"pipeline-{name}": text for name, text in CASES.items()})


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize("preload", range(5))
def test_buffer_that_the_second_stage_fills_needs_preload_slots(preload):
    report, is_right = run_pipeline(("preload=2", f"preload={preload}"), kept=5)

    assert [finding.rule for finding in report] == ["pipeline-buffer-slots"] * (preload > 3)
    assert all("`weights` needs 4 slots and has 3" in finding.message for finding in report)
    assert is_right
