"""The kernels that constants.py times."""
# mypy: disable-error-code="untyped-decorator"

from typing import Any, NamedTuple

import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def chain(values: tl.tensor, out: tl.tensor, trips: tl.tensor, step: tl.constexpr, block: tl.constexpr) -> None:
    """Makes four steps a trip, each on the two results before it, so that none can be folded or hoisted."""
    lanes = tl.program_id(0) * block + tl.arange(0, block)
    x = tl.load(values + lanes)
    y = tl.load(values + (lanes ^ 1))
    d = tl.load(values)
    for _ in range(trips):
        for _ in tl.static_range(2):
            x = step(x, y, d)
            y = step(y, x, d)
    tl.store(out + lanes, x + y)


@triton.jit
def fma(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.fma(x, d, y)


@triton.jit
def add(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return x + y


@triton.jit
def logic(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return (x + d) ^ y


@triton.jit
def multiply(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return x * y


@triton.jit
def divide_unsigned(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return (x.to(tl.uint32) // d.to(tl.uint32)).to(tl.int32) ^ y


@triton.jit
def divide(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    # After an exclusive or, LLVM would expect large numbers and leave out its 32-bit short cut.
    return (x // d) + y


@triton.jit
def divide_each(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return (x.to(tl.uint32) // (y | 1).to(tl.uint32)).to(tl.int32) ^ y


@triton.jit
def divide_constant_unsigned(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return (x.to(tl.uint32) // 120).to(tl.int32) ^ y


@triton.jit
def divide_constant(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return (x // 120) + y


@triton.jit
def convert(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return x.to(tl.float32).to(x.dtype) ^ y


@triton.jit
def divide_float(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return x / y


@triton.jit
def divide_precisely(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.div_rn(y, x)


@triton.jit
def exp(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.exp(-x)


@triton.jit
def exp2(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.exp2(-x)


@triton.jit
def log(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.log(x + d)


@triton.jit
def log2(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.log2(x + d)


@triton.jit
def rsqrt(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.rsqrt(x)


@triton.jit
def sqrt(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.sqrt(x)


@triton.jit
def sqrt_precisely(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.sqrt_rn(x)


@triton.jit
def sin(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.sin(x)


@triton.jit
def cos(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.cos(x)


@triton.jit
def erf(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return tl.erf(x)


@triton.jit
def tanh(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return libdevice.tanh(x)


@triton.jit
def power(x: tl.tensor, y: tl.tensor, d: tl.tensor) -> tl.tensor:
    return libdevice.pow(x, -0.5 * y)


class Step(NamedTuple):
    function: Any
    dtype: str
    # The step whose time is taken off, because it only keeps the chain going.
    besides: str = ""
    ops: int = 1


STEPS = {
    "fma": Step(fma, "float32"),
    "arith.addf": Step(add, "float32"),
    "alu": Step(logic, "int32", ops=2),
    "alu_i64": Step(logic, "int64", ops=2),
    "multiply_i32": Step(multiply, "int32"),
    "multiply_i64": Step(multiply, "int64"),
    "divide_i32": Step(divide_unsigned, "int32", "alu"),
    "divide_i32, signed": Step(divide, "int32", "alu"),
    "divide_i32, divisors differ": Step(divide_each, "int32", "alu"),
    "divide_i64": Step(divide, "int64", "alu_i64"),
    "divide_by_constant_i32": Step(divide_constant_unsigned, "int32", "alu"),
    "divide_by_constant_i32, signed": Step(divide_constant, "int32", "alu"),
    "divide_by_constant_i64": Step(divide_constant, "int64", "alu_i64"),
    "float64_factor": Step(fma, "float64"),
    "convert": Step(convert, "int32", "alu", ops=2),
    "convert, i64": Step(convert, "int64", "alu_i64", ops=2),
    "arith.divf": Step(divide_float, "float32"),
    "tt.precise_divf": Step(divide_precisely, "float32"),
    "math.exp": Step(exp, "float32"),
    "math.exp2": Step(exp2, "float32"),
    "math.log": Step(log, "float32", "arith.addf"),
    "math.log2": Step(log2, "float32", "arith.addf"),
    "math.rsqrt": Step(rsqrt, "float32"),
    "math.sqrt": Step(sqrt, "float32"),
    "tt.precise_sqrt": Step(sqrt_precisely, "float32"),
    "math.sin": Step(sin, "float32"),
    "math.cos": Step(cos, "float32"),
    "math.erf": Step(erf, "float32"),
    "math.tanh": Step(tanh, "float32"),
    "math.powf": Step(power, "float32"),
}


@triton.jit
def add_masked(source: tl.tensor, out: tl.tensor, count: tl.tensor, block: tl.constexpr) -> None:
    lanes = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(out + lanes, tl.load(source + lanes, lanes < count) + 1, lanes < count)


@triton.jit
def copy_and_compute(source: tl.tensor, out: tl.tensor, steps: tl.constexpr, block: tl.constexpr) -> None:
    lanes = tl.program_id(0) * block + tl.arange(0, block)
    x = tl.load(source + lanes)
    y = x
    for _ in tl.static_range(steps):
        y = tl.fma(y, y, x)
    tl.store(out + lanes, y)


@triton.jit
def copy(source: tl.tensor, out: tl.tensor, block: tl.constexpr) -> None:
    lanes = tl.program_id(0) * block + tl.arange(0, block)
    tl.store(out + lanes, tl.load(source + lanes))


@triton.jit
def gather(source: tl.tensor, places: tl.tensor, out: tl.tensor, trips: tl.tensor, block: tl.constexpr) -> None:
    lanes = tl.program_id(0) * block + tl.arange(0, block)
    pointers = source + tl.load(places + lanes)
    total = tl.zeros([block], tl.float32)
    for trip in range(trips):
        total += tl.load(pointers + trip)
    tl.store(out + lanes, total)


@triton.jit
def scatter(source: tl.tensor, places: tl.tensor, out: tl.tensor, trips: tl.tensor, block: tl.constexpr) -> None:
    lanes = tl.program_id(0) * block + tl.arange(0, block)
    pointers = out + tl.program_id(0) * block + tl.load(places + lanes)
    values = tl.load(source + lanes)
    for trip in range(trips):
        tl.store(pointers + trip, values)


@triton.jit
def chase(links: tl.tensor, out: tl.tensor, hops: tl.tensor) -> None:
    place = 0
    for _ in range(hops):
        place = tl.load(links + place)
    tl.store(out, place)


@triton.jit
def synchronize(trips: tl.tensor) -> None:
    for _ in range(trips):
        tl.debug_barrier()
