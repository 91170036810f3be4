"""The primitives of native/threads.py."""

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mdscli.native.compiler.emitting import Definition, Emitter, defined

COUNTER_BYTES = 8


@intrinsic
def increment(typing: object, counters: types.Array, index: types.Integer) -> Definition:
    def emit(code: Emitter, array: ir.Value, place: ir.Value) -> ir.Value:
        one = code.context.get_constant(types.int64, 1)
        return code.builder.atomic_rmw("add", code.address(counters, array, place), one, "acq_rel")

    return defined(types.int64(counters, types.intp), emit)


@intrinsic
def read_counter(typing: object, counters: types.Array, index: types.Integer) -> Definition:
    def emit(code: Emitter, array: ir.Value, place: ir.Value) -> ir.Value:
        return code.builder.load_atomic(code.address(counters, array, place), "acquire", COUNTER_BYTES)

    return defined(types.int64(counters, types.intp), emit)


@intrinsic
def yield_processor(typing: object) -> Definition:
    return defined(types.void(), lambda code: code.call("sched_yield", ir.IntType(32)))
