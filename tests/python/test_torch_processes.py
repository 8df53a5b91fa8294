import os
import subprocess
import sys

import pytest
import torch
from torch import distributed, nn
from torch_cases import assert_same

import foothill
import foothill.torch as ft


def test_follows_torchs_thread_count():
    before = torch.get_num_threads()
    try:
        for count in (1, 3):
            torch.set_num_threads(count)
            assert foothill.num_threads() == count
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize("imports", ["foothill, torch", "torch, foothill"])
def test_there_is_one_openmp_runtime(imports):
    program = f"import {imports};"
    program += "print(len({m.split()[-1] for m in open('/proc/self/maps') if 'libgomp' in m}))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_loading_after_a_fork_does_not_hang():
    program = """if True:
        import os, torch
        torch.set_num_threads(2)
        torch.ones(1 << 22).exp()
        if os.fork() == 0:
            import foothill, numpy, signal
            signal.alarm(60)
            print(foothill.leaky_relu(numpy.full(1 << 20, -1.0), 2).sum(), flush=True)
            os._exit(0)
        os.wait()"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "-2097152.0\n"


def test_forked_data_loader_workers():
    samples = list(torch.randn(4, 64, 4096))
    wanted = [ft.geglu(x) for x in samples]  # Large enough to have started the threads.
    loader = torch.utils.data.DataLoader(
        samples,
        None,
        collate_fn=ft.geglu,
        num_workers=2,
        multiprocessing_context="fork",
        timeout=120,
    )
    assert_same(list(loader), wanted)


def model_and_batches():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Linear(8, 16), ft.GeGLU(), ft.LeakyReLU(), nn.Linear(8, 1)
    ), torch.randn(2, 5, 8)


def train_one_rank(rank, store):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    model, batches = model_and_batches()
    parallel = nn.parallel.DistributedDataParallel(model)
    parallel(batches[rank]).mean().backward()
    distributed.destroy_process_group()

    alone, _ = model_and_batches()
    alone(batches).mean().backward()
    assert_same([p.grad for p in model.parameters()], [p.grad for p in alone.parameters()])


def test_distributed_data_parallel(tmp_path):
    assert torch.multiprocessing.spawn(train_one_rank, (tmp_path / "store",), 2) is None
