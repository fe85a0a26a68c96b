"""The rules of flags, locks, events and the scalar cache."""

import itertools

import pytest

from helpers.twins import broken_rules, rule_tests


def flag(first, then, event="0"):
    pipes = f"set_pipe=pl.PipeType.{first}, wait_pipe=pl.PipeType.{then}, event_id={event}"
    return f"pl.system.sync_src({pipes})\npl.system.sync_dst({pipes})"


def lock(arguments):
    return f"pl.system.mutex_lock({arguments})\npl.system.mutex_unlock({arguments})"


def event(pipe, mode, number="0"):
    arguments = f"pipe=pl.PipeType.{pipe}, event_id={number}, sync_mode=pl.CrossCoreSyncMode.{mode}"
    return f"pl.system.set_cross_core({arguments})"


MEMORY = "x=GM.INT32[8,64] a=Vec.INT32[8,64]\n"
GATHER = "core_type=pl.SyncCoreType.AIV_ONLY"
SOFT = f"{GATHER}, mode=pl.SyncAllMode.SOFT"
CASES = {
    "sync-one-pipe": [
        MEMORY + flag("<<MTE2|ALL>>", "V"),
        MEMORY + lock("pipe=pl.PipeType.<<V|ALL>>, mutex_id=0"),
        MEMORY + event("<<V|ALL>>", "INTER_BLOCK"),
    ],
    "sync-id-type": [
        MEMORY + flag("MTE2", "V", "<<1|True>>"),
        "n=INT32\n" + lock("pipe=pl.PipeType.V, mutex_id=<<n|n == 1>>"),
    ],
    "flag-two-pipes": [MEMORY + flag("<<MTE2|V>>", "V"), MEMORY + flag("<<MTE2|M>>", "V")],
    "flag-pair": "n=INT32\ncube:\n" + flag("<<MTE2|MTE1>>", "S"),
    "flag-id": MEMORY + flag("MTE2", "V", "<<7|8>>"),
    "lock-id": MEMORY + lock("pipe=pl.PipeType.V, mutex_id=<<31|32>>"),
    "lock-options": [
        MEMORY + lock(f"pipe=pl.PipeType.V, mutex_id=0<<|, {option}>>")
        for option in ("mode=0", "max_mutex_id=2", "mutex_ids=[0, 1]")
    ],
    "event-id": MEMORY + event("V", "INTER_BLOCK", "<<15|16>>"),
    "event-scalar-pipe": MEMORY + event("<<V|S>>", "INTER_BLOCK"),
    "event-subblock-pipe": MEMORY + event("<<V|FIX>>", "INTER_SUBBLOCK"),
    "sync-all-options": [
        MEMORY + f"pl.system.sync_all({GATHER}<<|, mode=pl.SyncAllMode.HARD>>)",
        MEMORY + f"pl.system.sync_all(<<{GATHER}|[x, a], {SOFT}>>)",
    ],
    "sync-all-workspaces": [
        MEMORY + f"pl.system.sync_all(<<|[x, a], >>{GATHER})",
        MEMORY + f"pl.system.sync_all([x<<, a|>>], {SOFT})",
        MEMORY + f"pl.system.sync_all([x, a, 1<<|, 1>>], {SOFT})",
    ],
    "dcci-offset": [
        MEMORY + "pl.system.dcci(x, [0<<, 0|>>])",
        MEMORY + "pl.system.dcci(a, <<0|[0, 0]>>)",
    ],
    "nop-cycles": [
        MEMORY + "pl.system.nop(<<0|-1>>)",
        MEMORY + "simt:\npl.simt.nop(<<0|-1>>)",
    ],
    "icache-preload-length": MEMORY + "pl.system.icache_preload(<<7|8>>)",
}

test_rule = rule_tests("sync", CASES)


@pytest.mark.usefixtures("rules_apply")
@pytest.mark.parametrize(
    "core, pipes, missing",
    [
        ("vector", "S V MTE2 MTE3", ""),
        ("cube", "S M MTE1 MTE2 MTE3 FIX", "S>M S>MTE1 S>FIX M>MTE3 MTE1>S MTE3>M MTE3>FIX"),
    ],
)
def test_pairs_that_no_flag_joins(core, pipes, missing):
    refused = [
        f"{first}>{then}"
        for first, then in itertools.permutations(pipes.split(), 2)
        if broken_rules(f"n=INT32\n{core}:\n{flag(first, then)}")
    ]

    assert refused == missing.split()
