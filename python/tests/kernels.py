"""Kernels that between them hold the ops whose spelling or lowering differs from one Triton to another."""

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

H100 = GPUTarget("cuda", 90, 32)
VERSION = tuple(map(int, triton.__version__.split(".")[:2]))


def source(kernel, types):
    """`types` has a word for each parameter."""
    names = range(len(kernel.arg_names)) if VERSION < (3, 2) else kernel.arg_names
    return ASTSource(kernel, dict(zip(names, types.split(), strict=True)))


@triton.jit
def scattered(width, height):
    """Lanes, and offsets that take 64-bit divisions, which every target has a cheaper form for."""
    index = tl.program_id(0).to(tl.int64) * 512 + tl.arange(0, 512)
    return index, index % width + index // width % height * 5 + index // (width * height) * 7


@triton.jit
def sigmoid(x, y, width, height):
    index, offsets = scattered(width, height)
    tl.store(y + index, -tl.sigmoid(tl.load(x + offsets)))


@triton.jit
def hinted(x, y, width, height):
    index, offsets = scattered(width, height)
    first = tl.load(x + offsets, index < 1000, other=1.0, eviction_policy="evict_last")
    tl.store(y + index, first + tl.load(x + index, cache_modifier=".cg"), cache_modifier=".cs")


@triton.jit
def checked(x, y, width, height):
    index, offsets = scattered(width, height)
    tl.device_assert(offsets >= 0, "in bounds")
    tl.device_print("width", width)
    tl.store(y + index, tl.load(x + offsets))


@triton.jit
def assumed(x, y, width, height):
    assume(width > 0)
    index, offsets = scattered(width, height)
    bent = tl.inline_asm_elementwise("tanh.approx.f32 $0, $1;", "=r,r", [tl.load(x + offsets)], tl.float32, True, 1)
    tl.store(y + index, bent)


@triton.jit
def synchronized(x, y, width, height):
    index, offsets = scattered(width, height)
    tl.store(y + index, tl.load(x + offsets))
    tl.debug_barrier()
    tl.atomic_add(x + index, tl.load(y + (index ^ 1)))


@triton.jit
def reshaped(x, y, width, height):
    index, offsets = scattered(width, height)
    tile = tl.reshape(tl.load(x + offsets), (16, 32))
    sums = tl.cumsum(tile, 1) / tl.max(tile, 1)[:, None]
    tl.store(y + index, tl.reshape(tl.trans(sums), (512,)))


@triton.jit
def looped(x, y, width, height):
    index, offsets = scattered(width, height)
    total = tl.zeros((512,), tl.float32)
    for row in range(height):
        total += tl.where(offsets % 3 == 0, tl.load(x + offsets + row * width), 0.0)
    tl.store(y + index, total.to(tl.float16).to(tl.float32))


@triton.jit
def upsampled(x, y, width, height):
    index = tl.program_id(0) * 512 + tl.arange(0, 512)
    tl.store(y + index, tl.load(x + tl.arange(0, 512) // 4, eviction_policy="evict_last"))


@triton.jit
def near_first_axis(x, y, width, height):
    rows, columns = tl.program_id(0) * 64 + tl.arange(0, 64), tl.program_id(1) * 64 + tl.arange(0, 64)
    offsets = rows[:, None] * 2 + columns[None, :] * 4096
    tl.store(y + offsets, tl.load(x + offsets) * 3)


@triton.jit
def near_last_axis(x, y, width, height):
    rows, columns = tl.program_id(0) * 64 + tl.arange(0, 64), tl.program_id(1) * 64 + tl.arange(0, 64)
    offsets = rows[:, None] * 4096 + columns[None, :] * 2
    tl.store(y + offsets, tl.load(x + offsets) * 3)


@triton.jit
def product(x, y, width, height):
    lanes = tl.arange(0, 32)
    offsets = lanes[:, None] * width + lanes[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for step in range(height):
        tile = tl.load(x + offsets + step * 32)
        total += tl.dot(tile, tile)
    tl.store(y + offsets, total)


@triton.jit
def updated_in_place(x, y, width, height):
    """One of the loads is transposed, and if `x` is `y` it then reads what other threads have written."""
    rows, columns = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    for step in range(height):
        start = x + tl.program_id(0) * 128 + step
        tile = tl.load(start + rows * 4096 + columns * 2) + tl.load(start + rows * 2 + columns * 4096)
        tl.store(y + rows * 64 + columns, tile)


@triton.jit
def ignore(condition):
    pass


# Triton 3.1 has no `tl.assume`.
assume = getattr(tl, "assume", ignore)

# All of them have these parameters.
TYPES = "*fp32 *fp32 i64 i64"
DIVIDING = [sigmoid, hinted, checked, assumed, synchronized, reshaped]
ALL = [*DIVIDING, looped, upsampled, near_first_axis, near_last_axis, product]
