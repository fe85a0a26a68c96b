"""The profiler keeps its schedule, and has no timings."""

import json

import pytest
import torch
import torch_npu


@pytest.mark.parametrize("skip_first_wait", [0, 1])
@pytest.mark.parametrize("repeat", [0, 2])
def test_the_schedule_is_that_of_torch(skip_first_wait, repeat):
    counts = {"wait": 2, "warmup": 1, "active": 3, "skip_first": 4, "repeat": repeat}
    ours, theirs = (
        module.schedule(**counts, skip_first_wait=skip_first_wait)
        for module in (torch_npu.profiler, torch.profiler)
    )

    assert [ours(step).name for step in range(30)] == [theirs(step).name for step in range(30)]


@pytest.mark.parametrize("steps, expected", [(4, [4]), (5, [4]), (6, [4, 6]), (20, [4, 8])])
def test_each_recording_ends_with_a_callback(steps, expected):
    schedule, ends = torch_npu.profiler.schedule(wait=1, warmup=1, active=2, repeat=2), []
    with torch_npu.profiler.profile(
        schedule=schedule, on_trace_ready=lambda session: ends.append(session.step_num)
    ) as session:
        for _ in range(steps):
            session.step()

    assert ends == expected


def test_a_note_stands_where_the_timings_would(tmp_path):
    tools, total = torch_npu.profiler, torch.zeros(1, device="npu")
    with tools.profile(
        activities=tools.supported_activities(),
        on_trace_ready=tools.tensorboard_trace_handler(str(tmp_path / "out"), worker_name="w"),
        experimental_config=tools._ExperimentalConfig(aic_metrics=tools.AiCMetrics.Memory),
    ) as session:
        total += 2
    session.export_chrome_trace(str(tmp_path / "trace.json"))

    (note,) = (path for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert note.match("w_*_ascend_pt/ASCEND_PROFILER_OUTPUT/*.txt")
    assert "no device timings" in note.read_text() and total.item() == 2
    assert json.loads((tmp_path / "trace.json").read_text())["traceEvents"] == []


def test_a_trace_does_not_replace_a_source_file(tmp_path):
    (script := tmp_path / "kernel.py").write_text("pass\n")
    with pytest.raises(OSError, match="source file"):
        torch_npu.profiler.profile().export_chrome_trace(str(script))

    assert script.read_text() == "pass\n"
