"""The operations of native/simd.py that each kind of processor does in its own way."""

from collections.abc import Callable

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mdscli.native.compiler.emitting import Definition, Emitter, defined
from mdscli.native.compiler.vectors import INDEX, VectorType, call_llvm, join, split
from mdscli.native.target import processor

AVX2_FLOATS = 8  # the float32 lanes of a register


def _register_bits() -> int:
    features = processor().features.split(",")
    if "+avx512f" in features:
        return 512
    return 256 if "+avx2" in features else 128


def _permute(code: Emitter, table: ir.Value, indices: ir.Value) -> ir.Value:
    """LLVM knows this shape as one instruction, if the table is one register."""
    builder = code.builder
    picked = table
    for lane in map(INDEX, range(table.type.count)):
        found = builder.extract_element(table, builder.extract_element(indices, lane))
        picked = builder.insert_element(picked, found, lane)
    return picked


def _permute_pieces(code: Emitter, pieces: list[ir.Value], indices: ir.Value) -> ir.Value:
    """Look up indices in a table of several registers. A lane is undefined but in the piece that holds it."""
    width = indices.type.count
    picked = _permute(code, pieces[0], indices)
    for number, piece in enumerate(pieces[1:], 1):
        start = indices.type([number * width] * width)
        found = _permute(code, piece, code.builder.sub(indices, start))
        picked = code.builder.select(code.builder.icmp_signed(">=", indices, start), found, picked)
    return picked


@intrinsic
def look_up(typing: object, table: VectorType, positions: VectorType) -> Definition:
    width = AVX2_FLOATS if _register_bits() == 256 and table.element == types.float32 else table.width

    def emit(code: Emitter, values: ir.Value, places: ir.Value) -> ir.Value:
        pieces = split(code, values, width)
        indices = code.builder.fptosi(places, ir.VectorType(INDEX, positions.width))
        return join(code, [_permute_pieces(code, pieces, part) for part in split(code, indices, width)])

    return defined(positions(table, positions), emit)


def _estimate(code: Emitter, name: str, lanes: ir.Value, kind: VectorType) -> ir.Value | None:
    """Return the processor's estimate of `rsqrt` or `rcp`, if it has one. AVX2 has one only for float32."""
    bits = _register_bits()
    width = bits // kind.element.bitwidth
    if width < AVX2_FLOATS or kind.width < width:
        return None

    def of_register(part: ir.Value) -> ir.Value:
        if bits == 256:
            return code.call(f"llvm.x86.avx.{name}.ps.256", part.type, part)
        precision = "ps" if kind.element == types.float32 else "pd"
        every_lane = ir.IntType(width)(-1)
        return code.call(f"llvm.x86.avx512.{name}14.{precision}.512", part.type, part, part, every_lane)

    return join(code, [of_register(part) for part in split(code, lanes, width)])


def _constant(like: ir.Value, value: float) -> ir.Value:
    return like.type([value] * like.type.count)


def _newton_step(code: Emitter, name: str, lanes: ir.Value, guess: ir.Value) -> ir.Value:
    """Double the good bits of a guess g: by g + g(1 - xg) for `rcp`, and by g + g/2 (1 - xg²) for `rsqrt`."""
    builder = code.builder
    factor = lanes if name == "rcp" else builder.fmul(lanes, guess)
    step = guess if name == "rcp" else builder.fmul(guess, _constant(guess, 0.5))
    residual = call_llvm(code, "fma", builder.fneg(factor), guess, _constant(guess, 1.0))
    return call_llvm(code, "fma", step, residual, guess)


def _inverse(name: str, float32_steps: int) -> Callable[..., object]:
    @intrinsic
    def inverse(typing: object, vector: VectorType) -> Definition:
        def emit(code: Emitter, lanes: ir.Value) -> ir.Value:
            guess = _estimate(code, name, lanes, vector)
            if guess is None:
                divisor = call_llvm(code, "sqrt", lanes) if name == "rsqrt" else lanes
                return code.builder.fdiv(_constant(lanes, 1.0), divisor)
            for _ in range(2 if vector.element == types.float64 else float32_steps):
                guess = _newton_step(code, name, lanes, guess)
            return guess

        return defined(vector(vector), emit)

    return inverse


rsqrt = _inverse("rsqrt", float32_steps=1)
reciprocal = _inverse("rcp", float32_steps=1)
rough_rsqrt = _inverse("rsqrt", float32_steps=0)
rough_reciprocal = _inverse("rcp", float32_steps=0)
