"""The definitions of the operations that native/simd.py declares and describes."""

import operator
from collections.abc import Callable, Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mdscli.native.compiler.emitting import Definition, Emitter, defined
from mdscli.native.simd import CACHE_LINE, LANES

INDEX = ir.IntType(32)
Combine = Callable[[Emitter, ir.Value, ir.Value], ir.Value]


class VectorType(types.Type):
    def __init__(self, element: types.Type, width: int) -> None:
        self.element = element
        self.width = width
        super().__init__(f"Vector({element}, {width})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: "models.DataModelManager", kind: VectorType) -> None:
        element = manager.lookup(kind.element).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, kind.width))


def _is_float(vector: ir.Value) -> bool:
    return not isinstance(vector.type.element, ir.IntType)


def shuffle(code: Emitter, first: ir.Value, lanes: Sequence[int], second: ir.Value | None = None) -> ir.Value:
    """Pick lanes by number. Those of `second` are numbered after those of `first`."""
    order = ir.Constant(ir.VectorType(INDEX, len(lanes)), list(lanes))
    return code.builder.shuffle_vector(first, first if second is None else second, order)


def split(code: Emitter, vector: ir.Value, width: int) -> list[ir.Value]:
    starts = range(0, vector.type.count, width)
    return [shuffle(code, vector, range(start, start + width)) for start in starts]


def join(code: Emitter, parts: list[ir.Value]) -> ir.Value:
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [shuffle(code, low, lanes, high) for low, high in zip(parts[::2], parts[1::2], strict=True)]
    return parts[0]


def call_llvm(code: Emitter, name: str, *vectors: ir.Value) -> ir.Value:
    """Call one of LLVM's own functions, whose operands and result have one type."""
    kind = vectors[0].type
    return code.call(f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}", kind, *vectors)


def _as_vector(code: Emitter, value: ir.Value, given: types.Type, wanted: VectorType) -> ir.Value:
    """Leave a vector as it is, and repeat a scalar in every lane."""
    if isinstance(given, VectorType):
        return value
    scalar = code.context.cast(code.builder, value, given, wanted.element)
    undefined = code.context.get_value_type(wanted)(ir.Undefined)
    return shuffle(code, code.builder.insert_element(undefined, scalar, INDEX(0)), [0] * wanted.width)


# Memory


@intrinsic(prefer_literal=True)
def load(typing: object, array: types.Array, offset: types.Integer, width: types.Type = LANES) -> Definition:
    if isinstance(width, int):
        width = types.Omitted(width)
    if not isinstance(width, types.Omitted | types.IntegerLiteral):
        return None
    kind = VectorType(array.dtype, width.value if isinstance(width, types.Omitted) else width.literal_value)

    def emit(code: Emitter, values: ir.Value, start: ir.Value, _: ir.Value) -> ir.Value:
        pointer = code.context.get_value_type(kind).as_pointer()
        return code.builder.load(code.builder.bitcast(code.address(array, values, start), pointer), align=1)

    return defined(kind(array, types.intp, width), emit)


@intrinsic
def store(typing: object, array: types.Array, offset: types.Integer, vector: VectorType) -> Definition:
    def emit(code: Emitter, values: ir.Value, start: ir.Value, lanes: ir.Value) -> None:
        address = code.builder.bitcast(code.address(array, values, start), lanes.type.as_pointer())
        code.builder.store(lanes, address, align=1)

    if vector.element != array.dtype or not array.mutable:
        return None
    return defined(types.void(array, types.intp, vector), emit)


@intrinsic
def prefetch(typing: object, array: types.Array, offset: types.Integer) -> Definition:
    def emit(code: Emitter, values: ir.Value, start: ir.Value) -> None:
        address = code.builder.bitcast(code.address(array, values, start), cgutils.voidptr_t)
        to_read, into_every_level, as_data = INDEX(0), INDEX(3), INDEX(1)
        for byte in range(0, LANES * array.dtype.bitwidth // 8, CACHE_LINE):
            line = code.builder.gep(address, [INDEX(byte)])
            code.call("llvm.prefetch.p0", ir.VoidType(), line, to_read, into_every_level, as_data)

    return defined(types.void(array, types.intp), emit)


@intrinsic
def scratch(typing: object, like: types.Array, size: types.Integer) -> Definition:
    kind = types.Array(like.dtype, 1, "C")

    def emit(code: Emitter, _: ir.Value, length: ir.Value) -> ir.Value:
        data = code.builder.alloca(code.context.get_data_type(like.dtype), length)
        data.align = CACHE_LINE
        return code.array(kind, data, [length], [length.type(like.dtype.bitwidth // 8)])

    return defined(kind(like, types.intp), emit)


# Making vectors


@intrinsic
def convert(typing: object, vector: VectorType, like: types.Array | VectorType) -> Definition:
    kind = VectorType(like.element if isinstance(like, VectorType) else like.dtype, vector.width)

    def emit(code: Emitter, lanes: ir.Value, _: ir.Value) -> ir.Value:
        wanted = code.context.get_value_type(kind)
        if kind == vector:
            return lanes
        if not _is_float(lanes):
            return code.builder.uitofp(lanes, wanted)
        if kind.element == types.float64:
            return code.builder.fpext(lanes, wanted)
        return code.builder.fptrunc(lanes, wanted)

    return defined(kind(vector, like), emit)


@intrinsic
def full(typing: object, like: VectorType, value: types.Number) -> Definition:
    return defined(like(like, value), lambda code, _, scalar: _as_vector(code, scalar, value, like))


@intrinsic
def lane_numbers(typing: object) -> Definition:
    kind = VectorType(types.uint8, LANES)
    return defined(kind(), lambda code: code.context.get_value_type(kind)(list(range(LANES))))


# Lane by lane


def _common_type(first: types.Type, second: types.Type) -> VectorType | None:
    vectors = {operand for operand in (first, second) if isinstance(operand, VectorType)}
    return vectors.pop() if len(vectors) == 1 else None


def _define(function: Callable[..., object], combine: Combine, gives_mask: bool = False) -> None:
    """Define a function of two operands, of which at least one is a vector."""

    def result_type(first: types.Type, second: types.Type) -> VectorType | None:
        kind = _common_type(first, second)
        return VectorType(types.boolean, kind.width) if kind and gives_mask else kind

    def lower(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Sequence[ir.Value]
    ) -> ir.Value:
        code = Emitter(context, builder)
        kind = _common_type(*signature.args)
        assert kind
        typed = zip(operands, signature.args, strict=True)
        return combine(code, *(_as_vector(code, value, given, kind) for value, given in typed))

    type_callable(function)(lambda context: result_type)
    for operands in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        lower_builtin(function, *operands)(lower)


def _define_for_floats(
    function: Callable[..., object], emit: Callable[[Emitter, ir.Value], ir.Value]
) -> None:
    """Define a function of one vector of floats."""

    def result_type(kind: types.Type) -> VectorType | None:
        return kind if isinstance(kind, VectorType) and isinstance(kind.element, types.Float) else None

    def lower(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, operands: Sequence[ir.Value]
    ) -> ir.Value:
        return emit(Emitter(context, builder), *operands)

    type_callable(function)(lambda context: result_type)
    lower_builtin(function, VectorType)(lower)


def _new_function(combine: Combine) -> Callable[..., object]:
    def function(first: object, second: object) -> None: ...

    _define(function, combine)
    return function


def _arithmetic(name: str) -> Combine:
    """Products and sums may fuse; nothing is reordered, and infinity keeps its meaning."""

    def combine(code: Emitter, first: ir.Value, second: ir.Value) -> ir.Value:
        if _is_float(first):
            return getattr(code.builder, f"f{name}")(first, second, flags=["contract"])
        return getattr(code.builder, name)(first, second)

    return combine


def _comparison(symbol: str) -> Combine:
    def combine(code: Emitter, first: ir.Value, second: ir.Value) -> ir.Value:
        compare = code.builder.fcmp_ordered if _is_float(first) else code.builder.icmp_unsigned
        return compare(symbol, first, second)

    return combine


def _extreme(symbol: str) -> Combine:
    compare = _comparison(symbol)
    return lambda code, first, second: code.builder.select(compare(code, first, second), first, second)


def _saturating_add(code: Emitter, first: ir.Value, second: ir.Value) -> ir.Value:
    if _is_float(first):
        return code.builder.fadd(first, second)
    return call_llvm(code, "uadd.sat", first, second)


def _define_operators() -> None:
    for name in "add", "sub", "mul":
        _define(getattr(operator, name), _arithmetic(name))
        _define(getattr(operator, f"i{name}"), _arithmetic(name))
    _define(operator.truediv, _arithmetic("div"))
    _define(operator.and_, lambda code, first, second: code.builder.and_(first, second))
    _define(operator.or_, lambda code, first, second: code.builder.or_(first, second))
    for name, symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
        _define(getattr(operator, name), _comparison(symbol), gives_mask=True)
    _define_for_floats(operator.neg, lambda code, lanes: code.builder.fneg(lanes))
    _define_for_floats(abs, lambda code, lanes: call_llvm(code, "fabs", lanes))


_define_operators()
minimum = _new_function(_extreme("<"))
maximum = _new_function(_extreme(">"))
saturating_add = _new_function(_saturating_add)


@intrinsic
def where(typing: object, mask: VectorType, chosen: VectorType, otherwise: types.Type) -> Definition:
    def emit(code: Emitter, condition: ir.Value, first: ir.Value, second: ir.Value) -> ir.Value:
        return code.builder.select(condition, first, _as_vector(code, second, otherwise, chosen))

    return defined(chosen(mask, chosen, otherwise), emit)


@intrinsic
def sqrt(typing: object, vector: VectorType) -> Definition:
    return defined(vector(vector), lambda code, lanes: call_llvm(code, "sqrt", lanes))


@intrinsic
def multiply_add(typing: object, first: VectorType, second: VectorType, addend: VectorType) -> Definition:
    return defined(first(first, second, addend), lambda code, *lanes: call_llvm(code, "fmuladd", *lanes))


# Across lanes


@intrinsic
def any_lane(typing: object, mask: VectorType) -> Definition:
    def emit(code: Emitter, lanes: ir.Value) -> ir.Value:
        bits = ir.IntType(mask.width)
        return code.builder.icmp_unsigned("!=", code.builder.bitcast(lanes, bits), bits(0))

    return defined(types.boolean(mask), emit)


def _reduction(combine: Combine) -> Callable[..., object]:
    def emit(code: Emitter, lanes: ir.Value) -> ir.Value:
        while half := lanes.type.count // 2:
            lanes = combine(code, *split(code, lanes, half))
        return code.builder.extract_element(lanes, INDEX(0))

    @intrinsic
    def reduce(typing: object, vector: VectorType) -> Definition:
        return defined(vector.element(vector), emit)

    return reduce


lane_sum = _reduction(_arithmetic("add"))
lane_min = _reduction(_extreme("<"))
lane_max = _reduction(_extreme(">"))


@intrinsic(prefer_literal=True)
def rotate(typing: object, vector: VectorType, places: types.Integer) -> Definition:
    def rotated(code: Emitter, lanes: ir.Value, step: int) -> ir.Value:
        return shuffle(code, lanes, [(lane - step) % vector.width for lane in range(vector.width)])

    def emit(code: Emitter, lanes: ir.Value, count: ir.Value) -> ir.Value:
        if isinstance(places, types.Literal):
            return rotated(code, lanes, places.literal_value)
        for power in range(vector.width.bit_length() - 1):
            step = 1 << power
            bit = code.builder.and_(count, count.type(step))
            is_set = code.builder.icmp_unsigned("!=", bit, count.type(0))
            lanes = code.builder.select(is_set, rotated(code, lanes, step), lanes)
        return lanes

    return defined(vector(vector, places), emit)


@intrinsic
def mirror(typing: object, vector: VectorType) -> Definition:
    order = [-lane % vector.width for lane in range(vector.width)]
    return defined(vector(vector), lambda code, lanes: shuffle(code, lanes, order))
