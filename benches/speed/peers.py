"""PyTorch's times for the work of the `tensors` section. The argument is log2 of the largest count.

Prints "name<TAB>median seconds", on the device's clock. Each case is replayed from a CUDA graph, so
that neither Python nor the allocator is in its time.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch

COLUMNS = 4096


def report(name: str, work: Callable[[], object]) -> None:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        work()
    until = time.time() + 0.8
    while time.time() < until:
        graph.replay()
        torch.cuda.synchronize()
    samples = []
    for _ in range(11):
        start, end = torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        samples.append(start.elapsed_time(end) / 1e3)
    print(f"{name}\t{statistics.median(samples):e}")


def main(count: int) -> None:
    matrix = torch.rand(count // 4 // COLUMNS, COLUMNS, device="cuda") * 2 - 1
    for name, rows in [("f32", matrix), ("f16", matrix.half())]:
        gain, bias = rows[0].clone(), rows[1].clone()
        report(f"softmax-{name}", lambda: rows.softmax(1))
        report(f"layer-norm-{name}", lambda: torch.layer_norm(rows, (COLUMNS,), gain, bias))
    report("argmax-rows", lambda: matrix.argmax(1))
    report("argmax-all", lambda: matrix.argmax())
    for k in (8, 64):
        report(f"top-{k}-rows", lambda: matrix.topk(k, 1))
    report("top-64-all", lambda: matrix.view(1, -1).topk(64, 1))
    lines = torch.view_as_complex(matrix.view(-1, COLUMNS, 2)[: count // 16 // COLUMNS])
    report("fft", lambda: torch.fft.fft(lines))
    report("fft-2d", lambda: torch.fft.fft2(lines))


main(1 << int(sys.argv[1]))
