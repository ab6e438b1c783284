import pytest

from benchmarks.errors import BenchmarkError
from benchmarks.gpu import count_whisper_cpp_ops
from benchmarks.mixed import Stage, read_placement, read_stages, share_of_sum


def test_only_whisper_cpp_graphs_before_the_decoder_are_counted():
    graph = (
        "Vulkan Timings:\nADD: 3 x 7.9 us = 23.7 us\nMUL_MAT f16 m=1 n=2: 2 x 1e+06 us = 2e+06 us\nTotal time: 9 us.\n"
    )
    assert count_whisper_cpp_ops(4 * graph) == 15
    with pytest.raises(BenchmarkError):
        count_whisper_cpp_ops("whisper_backend_init_gpu: no GPU found")


def test_combined_throughput_is_relative_to_the_sum_of_both_devices():
    assert share_of_sum(together=20, first=30, second=60) == pytest.approx(1)
    assert share_of_sum(together=30, first=30, second=30) == pytest.approx(0.5)


def test_stage_timings_and_placement_are_parsed_from_the_log():
    log = "Of every 16 windows, cpu encodes 5 and x the others.\nmel 1 0.1 7.7\nencode 3 4.905 1635.01 11.3 0.0\n"
    assert read_stages(log) == {"encode": Stage(4.905, 11.3)}
    assert read_placement(log) == "cpu encodes 5 of 16"
