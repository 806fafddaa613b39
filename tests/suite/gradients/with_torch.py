#!/usr/bin/env python3
"""Prints torch.txt: PyTorch's gradients, in 64 bits, of the cases that these tests run.

Each line is a name, a tab, and numbers. The tests need only that file.
"""

from collections.abc import Callable
from math import inf, prod

import torch
from torch import Tensor
from torch.nn import functional

torch.set_default_dtype(torch.float64)
POINTS = [[0.3125, 0.71875, -0.46875], [0.84375, 0.1875, 1.40625], [0.5625, 1.65625, -2.28125]]
DIRECTION = torch.tensor([0.5, -1.0, 0.25])


def wave(seed: int, *shape: int) -> Tensor:
    """As `wave` in mod.rs."""
    i = torch.arange(prod(shape))
    return (((7 * i * i + (31 + 2 * seed) * i + 17 * seed) % 251 - 125) / 128).reshape(shape)


def show(name: str, numbers: list[Tensor]) -> None:
    print(name, " ".join(f"{x:.6g}" for x in torch.cat([it.flatten() for it in numbers]).tolist()), sep="\t")


def function(form: str, of: Callable[[Tensor, Tensor, Tensor], Tensor]) -> None:
    """At each point: the gradient, and then its change along DIRECTION."""
    def whole(p: Tensor) -> Tensor:
        return of(p[0], p[1], p[2]).sum() + 0 * p.square().sum()

    numbers = []
    for point in map(torch.tensor, POINTS):
        numbers += [torch.autograd.functional.jacobian(whole, point), torch.autograd.functional.hessian(whole, point) @ DIRECTION]
    show(form, numbers)


def case(name: str, shapes: list[tuple[int, ...]], of: Callable[..., Tensor]) -> None:
    """The inputs are waves 0, 1 and so on, and the output's gradient is wave 9."""
    inputs = [wave(seed, *shape).requires_grad_() for seed, shape in enumerate(shapes)]
    output = of(*inputs)
    show(name, list(torch.autograd.grad(output, inputs, wave(9, *output.shape))))


def vec(*parts: Tensor) -> Tensor:
    return torch.stack(parts)


def mat3(a: Tensor, b: Tensor, c: Tensor) -> Tensor:
    return vec(vec(a + 2, b, c), vec(c * a, b + 3, a), vec(b, a * b, c - 4)).T


def reflect(i: Tensor, n: Tensor) -> Tensor:
    return i - 2 * n.dot(i) * n


def smoothstep(low: Tensor, high: Tensor, x: Tensor) -> Tensor:
    u = ((x - low) / (high - low)).clamp(0, 1)
    return u * u * (3 - 2 * u)


def functions() -> None:
    unary = {"sqrt": torch.sqrt, "inverse-sqrt": torch.rsqrt, "exp": torch.exp, "exp2": torch.exp2, "log": torch.log,
             "log2": torch.log2, "sin": torch.sin, "cos": torch.cos, "tan": torch.tan, "asin": torch.asin,
             "acos": torch.acos, "atan": torch.atan, "sinh": torch.sinh, "cosh": torch.cosh, "tanh": torch.tanh,
             "expm1": torch.expm1, "log1p": torch.log1p, "erf": torch.erf, "/": torch.reciprocal, "-": torch.neg}
    for name, own in unary.items():
        function(f"({name} (* a b))", lambda a, b, c: own(a * b))
    for name in ["exp", "log", "sin", "cos", "expm1", "erf"]:
        function(f"(float ({name} (double (* a b))))", lambda a, b, c: unary[name](a * b))
    for name, own in {"floor": torch.floor, "ceiling": torch.ceil, "truncate": torch.trunc, "round": torch.round}.items():
        for form in [name, "f" + name]:
            function(f"(multiple-value-bind (q r) ({form} c a) (* (float q) r r))", lambda a, b, c: own(c / a) * (c - own(c / a) * a) ** 2)
            function(f"(multiple-value-bind (q r) ({form} c) (* (float q) r a))", lambda a, b, c: own(c) * (c - own(c)) * a)
    function("(* (1+ a) (1- b) (abs c) (signum c))", lambda a, b, c: (a + 1) * (b - 1) * c)
    function("(* (min a b) (max a b c) (clamp c -1 a))", lambda a, b, c: a.minimum(b) * vec(a, b, c).max() * c.clamp(min=-1).minimum(a))
    function("(* (mod c a) (rem c b) (fract c) (step a b))", lambda a, b, c: c.remainder(a) * c.fmod(b) * (c - c.floor()) * (b >= a))
    function("(/ (fma a b c) (mix a b c))", lambda a, b, c: (a * b + c) / a.lerp(b, c))
    function("(+ (expt a c) (expt c 3) (expt b -2))", lambda a, b, c: a**c + c**3 + b**-2)
    function("(log a b)", lambda a, b, c: a.log() / b.log())
    function("(atan a c)", lambda a, b, c: a.atan2(c))
    function("(hypot a c)", lambda a, b, c: a.hypot(c))
    function("(smoothstep (- a 3) (+ b 1) c)", lambda a, b, c: smoothstep(a - 3, b + 1, c))
    function("(* (float (half a)) (float (bfloat16 b)) c)", lambda a, b, c: a * b * c)
    function("(* (norm p) (distance p (* p p)))", lambda a, b, c: vec(a, b, c).norm() * vec(a - a * a, b - b * b, c - c * c).norm())
    function("(dot (normalize (+ p 1)) (cross p (* p p)))",
             lambda a, b, c: functional.normalize(vec(a, b, c) + 1, dim=0).dot(torch.linalg.cross(vec(a, b, c), vec(a, b, c) ** 2)))
    function("(y (reflect p (* p p)))", lambda a, b, c: reflect(vec(a, b, c), vec(a, b, c) ** 2)[1])
    matrix = "(mat3 (+ a 2) b c (* c a) (+ b 3) a b (* a b) (- c 4))"
    function(f"(determinant {matrix})", lambda a, b, c: mat3(a, b, c).det())
    function(f"(x (* (inverse {matrix}) p))", lambda a, b, c: (mat3(a, b, c).inverse() @ vec(a, b, c))[0])
    function(f"(let ((m {matrix})) (z (* p (* m (transpose m)))))", lambda a, b, c: (vec(a, b, c) @ mat3(a, b, c) @ mat3(a, b, c).T)[2])
    function("(dot (complex-sqrt (complex c a)) (complex-log (complex a b)))",
             lambda a, b, c: (torch.complex(c, a).sqrt() * torch.complex(a, b).log().conj()).real)


def blur(x: Tensor, weights: Tensor) -> Tensor:
    return functional.conv1d(functional.pad(x[:, None], (4, 4), mode="replicate"), weights[None, None])[:, 0]


def forces(bodies: Tensor) -> Tensor:
    apart = bodies[None, :, :3] - bodies[:, None, :3]
    return (apart * (bodies[None, :, 3] * (apart.square().sum(2) + 0.25) ** -1.5)[..., None]).sum(1)


def diffuse(x: Tensor, steps: int) -> Tensor:
    for _ in range(steps):
        x = torch.sin(x + 0.5 * x.roll(-1, 1) * x.roll(1, 1))
    return x


def splat(x: Tensor, mass: Tensor) -> Tensor:
    place = 3.5 * (x + 1)
    low = place.floor().long()
    return torch.zeros(8).index_add(0, low, mass * (1 - place.frac())).index_add(0, low + 1, mass * place.frac())


def lanes(x: Tensor) -> Tensor:
    def before(of: Tensor, identity: float) -> Tensor:
        return torch.cat([torch.tensor([identity]), of[:3]]).clamp(-9, 9)

    least, most = x.cummin(0).values, x.cummax(0).values
    whole = [it.expand(4) for it in [x.sum(), x.prod(), x.min(), x.max(), x[2], x[0]]]
    scans = [x.cumsum(0), x.cumprod(0), least, most, before(x.cumsum(0), 0), before(x.cumprod(0), 1), before(least, inf), before(most, -inf)]
    moves = [x[it] for it in [[3, 3, 0, 1], [2, 3, 0, 1], [0, 0, 1, 2], [1, 2, 3, 3]]]
    return torch.stack(whole + scans + moves).sin()


def orbit(x: Tensor, rate: Tensor, turns: int) -> Tensor:
    for _ in range(turns):
        x = torch.stack([x[:, 0] + 0.0625 * x[:, 1], x[:, 1] - 0.0625 * rate * x[:, 0].sin()], 1)
    return x


def attend(q: Tensor, k: Tensor, v: Tensor, is_causal: bool) -> Tensor:
    mask = torch.ones(q.shape[-2], k.shape[-2], dtype=torch.bool).tril(k.shape[-2] - q.shape[-2])
    return functional.scaled_dot_product_attention(q, k, v, mask if is_causal else None)


def reductions(x: Tensor, line: Tensor) -> Tensor:
    x = x.where(x < 0.9, 0)
    return x.T * line.sin() * x.max(1).values[None] + x.prod(0)[:, None] + x.min(0).values[:, None] / (1 + x.square().sum())


def recurrence(x: Tensor, weights: Tensor) -> Tensor:
    for _ in range(7):
        x = (x @ weights).tanh()
    return x


def block(x: Tensor, gain: Tensor, bias: Tensor, weights: Tensor) -> Tensor:
    q, k, v = (functional.layer_norm(x, (8,), gain, bias, 1 / 64) @ weights).reshape(6, 3, 2, 4).permute(1, 2, 0, 3)
    mixed = attend(q, k, v, True).permute(1, 0, 2).reshape(6, 8)
    return (mixed.softmax(1) * x).sum()


def main() -> None:
    functions()
    case("blur", [(2, 75), (9,)], blur)
    case("forces", [(70, 4)], forces)
    case("network", [(70, 3), (5, 3), (2, 5)], lambda x, first, second: (x @ first.T).tanh() @ second.T)
    case("scan", [(3, 32)], lambda x: x.exp().cumsum(1) / x.square().sum(1, keepdim=True) - x.max(1, keepdim=True).values)
    case("diffuse 3", [(2, 16)], lambda x: diffuse(x, 3))
    case("diffuse 40", [(2, 16)], lambda x: diffuse(x, 40))
    case("splat", [(50,), (50,)], splat)
    case("lanes", [(4,)], lanes)
    case("orbit", [(5, 2), (1,)], lambda x, rate: orbit(x, rate, 120))
    case("layer", [(19, 11), (11, 18), (18,), (1,)], lambda a, b, bias, gain: (gain * (a @ b) + bias).tanh())
    case("reductions", [(5, 7), (5,)], reductions)
    case("recurrence", [(4, 4), (4, 4)], recurrence)
    case("attention", [(2, 5, 4), (2, 19, 4), (2, 19, 3)], lambda q, k, v: attend(q, k, v, False))
    case("causal attention", [(2, 5, 4), (19, 4), (2, 19, 3)], lambda q, k, v: attend(q, k.expand(2, 19, 4), v, True))
    case("matmul", [(2, 5, 3), (7, 3)], lambda a, b: a @ b.T)
    case("gram", [(5, 3)], lambda a: a @ a.T)
    case("softmax", [(3, 70)], lambda x: x.softmax(1))
    case("layer norm", [(67, 3), (3,), (3,)], lambda x, gain, bias: functional.layer_norm(x, (3,), gain, bias, 1 / 64))
    case("reduce", [(100,)], lambda x: vec(x.sum(), x.min(0).values, x.max(0).values))
    case("block", [(6, 8), (8,), (8,), (8, 24)], block)


main()
