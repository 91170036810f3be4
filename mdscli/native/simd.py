"""Fixed-width vectors for kernels.

Kernels that use these are vectorised by construction, on any processor that LLVM knows. `+ - * /`,
comparisons, `&` and `|` work lane by lane; a scalar operand takes the vector's own type. Offsets count
elements from the start of a C-contiguous array of any shape, and are not checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mdscli.native.jit import inline

Vector = Any  # for annotations: these values exist only in compiled code
LANES = 32  # wider than a register, so that each operation is several independent instructions
INDEX = ir.IntType(32)


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Any:
    """Zeros that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.__array_interface__["data"][0] % 64)


class VectorType(types.Type):
    def __init__(self, element: Any, width: int) -> None:
        self.element, self.width = element, width
        super().__init__(f"Vector({element}, {width})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: VectorType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _is_float(kind: VectorType) -> bool:
    return isinstance(kind.element, types.Float)


def _shuffle(builder: Any, first: Any, lanes: Any, second: Any = None) -> Any:
    order = ir.Constant(ir.VectorType(INDEX, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, first if second is None else second, order)


def _split(builder: Any, value: Any, count: int) -> list[Any]:
    return [_shuffle(builder, value, range(k, k + count)) for k in range(0, value.type.count, count)]


def _join(builder: Any, parts: list[Any]) -> Any:
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [_shuffle(builder, a, lanes, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def _as_vector(context: Any, builder: Any, value: Any, given: Any, kind: VectorType) -> Any:
    if isinstance(given, VectorType):
        return value
    scalar = context.cast(builder, value, given, kind.element)
    first = builder.insert_element(context.get_value_type(kind)(ir.Undefined), scalar, INDEX(0))
    return _shuffle(builder, first, [0] * kind.width)


def _call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _llvm(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    return _call(builder, f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *vectors)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: VectorType) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), context.get_value_type(kind).as_pointer())


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, offset: Any, width: Any = LANES) -> Any:
    """`width` elements, a constant, from a flat offset."""
    kind = VectorType(array.dtype, getattr(width, "literal_value", LANES))

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, kind), align=1)

    return kind(array, offset, width if isinstance(width, types.Type) else types.Omitted(width)), emit


@intrinsic
def store(typing: Any, array: Any, offset: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector), align=1)

    return (types.void(array, offset, vector), emit) if vector.element == array.dtype else None


@intrinsic
def scratch(typing: Any, like: Any, size: Any) -> Any:
    """Aligned, uninitialised room on the stack, of the type of the array `like`. Not for use in a loop."""
    kind = types.Array(like.dtype, 1, "C")

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = builder.alloca(context.get_data_type(like.dtype), arguments[1])
        data.align = 64
        array, itemsize = context.make_array(kind)(context, builder), like.dtype.bitwidth // 8
        step = arguments[1].type(itemsize)
        context.populate_array(
            array, data=data, shape=[arguments[1]], strides=[step], itemsize=step, meminfo=None
        )
        return array._getvalue()

    return kind(like, types.intp), emit


@intrinsic
def convert(typing: Any, vector: Any, like: Any) -> Any:
    """Unsigned integers or floats, as floats of the precision of `like`: an array or a vector."""
    kind = VectorType(like.element if isinstance(like, VectorType) else like.dtype, vector.width)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if kind == vector:
            return arguments[0]
        resize = builder.fpext if kind.element.bitwidth == 64 else builder.fptrunc
        return (resize if _is_float(vector) else builder.uitofp)(arguments[0], context.get_value_type(kind))

    return kind(vector, like), emit


@intrinsic
def full(typing: Any, like: Any, value: Any) -> Any:
    """A vector of the type of `like`, with `value` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[1], value, like)

    return like(like, value), emit


@intrinsic
def lane_numbers(typing: Any) -> Any:
    kind = VectorType(types.uint8, LANES)
    return kind(), lambda context, *_: context.get_value_type(kind)(list(range(LANES)))


def _lanewise(emit: Callable[..., Any], function: Any = None, compares: bool = False) -> Any:
    """Define `function` of two operands, at least one a vector, by `emit(builder, is_float, a, b)`."""
    function = function or (lambda first, second: None)

    def operand_type(first: Any, second: Any) -> VectorType | None:
        vectors = {each for each in (first, second) if isinstance(each, VectorType)}
        return vectors.pop() if len(vectors) == 1 else None

    def result_type(first: Any, second: Any) -> VectorType | None:
        kind = operand_type(first, second)
        return VectorType(types.boolean, kind.width) if kind and compares else kind

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = operand_type(*signature.args)
        assert kind
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, _is_float(kind), *(_as_vector(context, builder, *pair, kind) for pair in pairs))

    type_callable(function)(lambda context: result_type)
    for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *operands)(lower)
    return function


def _arithmetic(name: str) -> Callable[..., Any]:
    """Products and sums may fuse; nothing is reordered, and infinity keeps its meaning."""
    return lambda builder, is_float, a, b: (
        getattr(builder, f"f{name}")(a, b, flags=["contract"]) if is_float else getattr(builder, name)(a, b)
    )


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, is_float, a, b: (builder.fcmp_ordered if is_float else builder.icmp_unsigned)(
        symbol, a, b
    )


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, is_float, a, b: builder.select(_comparison(symbol)(builder, is_float, a, b), a, b)


for _name in "add", "sub", "mul":
    _lanewise(_arithmetic(_name), getattr(operator, _name))
    _lanewise(_arithmetic(_name), getattr(operator, f"i{_name}"))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _lanewise(_comparison(_symbol), getattr(operator, _name), compares=True)
type_callable(operator.neg)(lambda context: lambda kind: kind if isinstance(kind, VectorType) else None)
lower_builtin(operator.neg, VectorType)(lambda context, builder, _, arguments: builder.fneg(*arguments))
_lanewise(_arithmetic("div"), operator.truediv)
_lanewise(lambda builder, _, a, b: builder.and_(a, b), operator.and_)
_lanewise(lambda builder, _, a, b: builder.or_(a, b), operator.or_)
minimum = _lanewise(_extreme("<"))
maximum = _lanewise(_extreme(">"))
saturating_add = _lanewise(
    lambda builder, is_float, a, b: builder.fadd(a, b) if is_float else _llvm(builder, "uadd.sat", a, b)
)


@intrinsic
def where(typing: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` in the lanes where `mask` holds; `otherwise` may be a scalar."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments[:2], _as_vector(context, builder, arguments[2], otherwise, chosen))

    return chosen(mask, chosen, otherwise), emit


@intrinsic
def any_lane(typing: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = ir.IntType(mask.width)
        return builder.icmp_unsigned("!=", builder.bitcast(arguments[0], bits), bits(0))

    return types.boolean(mask), emit


def _reduction(combine: Callable[..., Any]) -> Any:
    @intrinsic
    def reduce(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value = arguments[0]
            while half := value.type.count // 2:
                value = combine(builder, _is_float(vector), *_split(builder, value, half))
            return builder.extract_element(value, INDEX(0))

        return vector.element(vector), emit

    return reduce


lane_sum = _reduction(_arithmetic("add"))
lane_min = _reduction(_extreme("<"))
lane_max = _reduction(_extreme(">"))


@intrinsic(prefer_literal=True)
def rotate(typing: Any, vector: Any, places: Any) -> Any:
    """Lane k takes lane (k - places) mod the width. One instruction a register where `places` is constant."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (value, bits), width = arguments, vector.width
        if isinstance(places, types.Literal):
            return _shuffle(builder, value, [(k - places.literal_value) % width for k in range(width)])
        for bit in (1 << power for power in range(width.bit_length() - 1)):
            wanted = builder.icmp_unsigned("!=", builder.and_(bits, bits.type(bit)), bits.type(0))
            value = builder.select(
                wanted, _shuffle(builder, value, [(k - bit) % width for k in range(width)]), value
            )
        return value

    return vector(vector, places), emit


@intrinsic
def mirror(typing: Any, vector: Any) -> Any:
    """Lane k takes lane -k mod the width."""
    lanes = [-k % vector.width for k in range(vector.width)]
    return vector(vector), lambda context, builder, _, arguments: _shuffle(builder, arguments[0], lanes)


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    return vector(vector), lambda context, builder, _, arguments: _llvm(builder, "sqrt", *arguments)


@intrinsic
def multiply_add(typing: Any, first: Any, second: Any, addend: Any) -> Any:
    """Fused even where the product is used twice, which keeps the compiler from fusing by itself."""
    return first(first, second, addend), lambda context, builder, _, values: _llvm(
        builder, "fmuladd", *values
    )


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Start reading a vector into the cache. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, VectorType(array.dtype, 1))
        for byte in range(0, LANES * array.dtype.bitwidth // 8, 64):
            line = builder.gep(builder.bitcast(address, cgutils.voidptr_t), [INDEX(byte)])
            _call(builder, "llvm.prefetch.p0", ir.VoidType(), line, INDEX(0), INDEX(3), INDEX(1))

    return types.void(array, offset), emit


def _register_bits(context: Any) -> int:
    features = context.codegen().magic_tuple()[2].split(",")
    return 512 if "+avx512f" in features else 256 if "+avx2" in features else 128


def _permute(builder: Any, table: Any, indices: Any) -> Any:
    """LLVM knows this shape as one instruction, if the table is one register."""
    picked = table
    for lane in map(INDEX, range(table.type.count)):
        found = builder.extract_element(table, builder.extract_element(indices, lane))
        picked = builder.insert_element(picked, found, lane)
    return picked


@intrinsic
def look_up(typing: Any, table: Any, positions: Any) -> Any:
    """Lanes of the vector `table`, at float positions within it, rounded down."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        count = 8 if (_register_bits(context), table.element.bitwidth) == (256, 32) else table.width
        first, *others = _split(builder, arguments[0], count)
        whole, parts = builder.fptosi(arguments[1], ir.VectorType(INDEX, positions.width)), []
        for indices in _split(builder, whole, count):
            part = _permute(builder, first, indices)
            for number, other in enumerate(others, 1):  # a lane is undefined but in the piece that holds it
                start = indices.type([number * count] * count)
                found = _permute(builder, other, builder.sub(indices, start))
                part = builder.select(builder.icmp_signed(">=", indices, start), found, part)
            parts.append(part)
        return _join(builder, parts)

    return positions(table, positions), emit


def _estimate(context: Any, builder: Any, name: str, value: Any, kind: VectorType) -> Any:
    """The processor's estimate of `rsqrt` or `rcp`, or None. AVX2 has one only for float32."""
    bits = _register_bits(context)
    count = bits // kind.element.bitwidth
    if count < 8 or kind.width < count:
        return None

    def of(part: Any) -> Any:
        if bits == 256:
            return _call(builder, f"llvm.x86.avx.{name}.ps.256", part.type, part)
        instruction = f"llvm.x86.avx512.{name}14.{'ps' if count == 16 else 'pd'}.512"
        return _call(builder, instruction, part.type, part, part, ir.IntType(count)(-1))

    return _join(builder, [of(part) for part in _split(builder, value, count)])


def _inverse(name: str, rough: bool) -> Any:
    @intrinsic
    def inverse(typing: Any, vector: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            (value,) = arguments
            one, half = (value.type([constant] * vector.width) for constant in (1.0, 0.5))
            guess = _estimate(context, builder, name, value, vector)
            if guess is None:
                return builder.fdiv(one, _llvm(builder, "sqrt", value) if name == "rsqrt" else value)
            for _ in range(2 if vector.element.bitwidth == 64 else 0 if rough else 1):  # Newton's method
                product, step = (builder.fmul(value, guess), builder.fmul(guess, half))
                if name == "rcp":
                    product, step = value, guess
                guess = _llvm(
                    builder, "fma", step, _llvm(builder, "fma", builder.fneg(product), guess, one), guess
                )
            return guess

        return vector(vector), emit

    return inverse


# For positive, normal lanes. The rough forms keep at least 11 bits of a float32, and all of a float64.
rsqrt, rough_rsqrt = _inverse("rsqrt", rough=False), _inverse("rsqrt", rough=True)
reciprocal, rough_reciprocal = _inverse("rcp", rough=False), _inverse("rcp", rough=True)


@inline
def add_to(array: Any, offset: int, vector: Vector) -> None:
    store(array, offset, load(array, offset) + vector)
