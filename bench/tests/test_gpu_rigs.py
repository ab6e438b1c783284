import pytest

from rigs.errors import RigError
from rigs.gpu import count_peer_ops
from rigs.mixed import Stage, read_placement, read_stages, share_of_sum


def test_only_the_peers_graphs_before_the_decoder_are_counted():
    graph = (
        "Vulkan Timings:\nADD: 3 x 7.9 us = 23.7 us\nMUL_MAT f16 m=1 n=2: 2 x 1e+06 us = 2e+06 us\nTotal time: 9 us.\n"
    )
    assert count_peer_ops(4 * graph) == 15
    with pytest.raises(RigError):
        count_peer_ops("whisper_backend_init_gpu: no GPU found")


def test_two_devices_at_their_best_reach_the_sum():
    assert share_of_sum(together=20, first=30, second=60) == pytest.approx(1)
    assert share_of_sum(together=30, first=30, second=30) == pytest.approx(0.5)


def test_the_timings_and_the_share_are_read():
    log = "Of every 16 windows, cpu encodes 5 and x the others.\nmel 1 0.1 7.7\nencode 3 4.905 1635.01 11.3 0.0\n"
    assert read_stages(log) == {"encode": Stage(4.905, 11.3)}
    assert read_placement(log) == "cpu encodes 5 of 16"
