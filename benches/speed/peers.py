"""PyTorch's times for the work of a section. The arguments are its name, and log2 of the largest count.

Prints "name<TAB>median seconds", on the device's clock but for GPT-2. Each case is replayed from a CUDA graph, so
that neither Python nor the allocator is in its time.
"""

import statistics
import sys
import time
from collections.abc import Callable
from typing import TypeVar

import torch
import torch.nn.functional as F

COLUMNS = 4096
Result = TypeVar("Result")


def graphed(work: Callable[[], Result]) -> tuple[torch.cuda.CUDAGraph, Result]:
    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()
    return graph, result


def report_median(name: str, sample: Callable[[], float]) -> None:
    until = time.time() + 0.8
    while time.time() < until:
        sample()
    print(f"{name}\t{statistics.median(sample() for _ in range(11)):e}")


def report(name: str, work: Callable[[], object], calls: int = 1) -> None:
    def repeat() -> None:
        for _ in range(calls):
            work()

    graph, _ = graphed(repeat)

    def sample() -> float:
        start, end = torch.cuda.Event(True), torch.cuda.Event(True)
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1e3 / calls

    report_median(name, sample)


def tensors(count: int) -> None:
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


def random(*shape: int, dtype: torch.dtype = torch.half) -> torch.Tensor:
    return torch.rand(*shape, device="cuda", dtype=dtype) * 2 - 1


def tiles() -> None:
    types = {"f16": torch.half, "bf16": torch.bfloat16, "f32": torch.float}
    products = [(name, 4096, 4096, 4096) for name in types]
    products += [("f16", 1024, 1024, 1024), ("f16", 4097, 4095, 4099), ("f16", 4096, 4096, 1)]
    for name, m, k, n in products:
        a, b = random(m, k, dtype=types[name]), random(k, n, dtype=types[name])
        report(f"matmul, {name}, {m} × {k} × {n}", lambda: a @ b, calls=20)
    parts = [random(4, 16, 4096, 64) for _ in range(3)]
    name = "causal attention, 4 × 16 × 4096 × 64"
    report(name, lambda: F.scaled_dot_product_attention(*parts, is_causal=True), calls=20)


def gpt2(name: str, count: int, past: int) -> None:
    """GPT-2 small, on `count` new tokens after `past` others. Its time is on the wall, until the next is read."""
    width, heads, layers, words = 768, 12, 12, 50257
    shapes = [(3 * width, width), (width, width), (4 * width, width), (width, 4 * width)]
    blocks = [[(random(*shape) * 0.02, random(shape[0]) * 0.02) for shape in shapes] for _ in range(layers)]
    caches = [random(2, 1, heads, past + count, width // heads) for _ in range(layers)]
    table, places, gain = random(words, width) * 0.02, random(count, width) * 0.02, random(width)
    tokens = torch.arange(count, device="cuda")

    def norm(stream: torch.Tensor) -> torch.Tensor:
        return F.layer_norm(stream, (width,), gain, gain)

    def forward() -> torch.Tensor:
        stream = table[tokens] + places
        for (split, join, widen, narrow), cache in zip(blocks, caches):
            parts = F.linear(norm(stream), *split).view(1, count, 3, heads, -1).permute(2, 0, 3, 1, 4)
            cache[:, :, :, past:] = parts[1:]
            mixed = F.scaled_dot_product_attention(parts[0], cache[0], cache[1], is_causal=not past)
            stream = stream + F.linear(mixed.transpose(1, 2).reshape(count, width), *join)
            stream = stream + F.linear(F.gelu(F.linear(norm(stream), *widen), approximate="tanh"), *narrow)
        return F.linear(norm(stream[-1]), table).argmax()

    graph, token = graphed(forward)

    def sample() -> float:
        start = time.perf_counter()
        graph.replay()
        token.item()
        return time.perf_counter() - start

    report_median(name, sample)


if sys.argv[1] == "tensors":
    tensors(1 << int(sys.argv[2]))
elif sys.argv[1] == "tiles":
    tiles()
else:
    gpt2("prompt", 512, 0)
    gpt2("token", 1, 512)
