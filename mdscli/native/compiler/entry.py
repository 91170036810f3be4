"""The function through which Python enters a kernel: `PyObject *entry(PyObject *arguments, PyObject *kinds)`.

`kinds` is what `kind_of` gave for the arguments that the kernel was compiled for. If this call's are of other
kinds, the function returns NotImplemented. Otherwise it unpacks them, releases the GIL, runs the kernel and
wraps its result. Checking and unpacking in Python would take longer than many kernels do.

It uses only Python's stable ABI, and the fields of numpy's `PyArrayObject` that every extension reads.
"""

from collections.abc import Sequence

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.funcdesc import FunctionDescriptor
from numba.core.typing import Signature

from mdscli.native.compiler.emitting import Emitter
from mdscli.native.target import ENTRY

POINTER = cgutils.voidptr_t
SIZE = cgutils.intp_t
INT = ir.IntType(32)
LONG_LONG = ir.IntType(64)
DOUBLE = ir.DoubleType()
VOID = ir.VoidType()

# From numpy's ndarraytypes.h.
ARRAY_FIELDS = {
    "head": ir.ArrayType(ir.IntType(8), object.__basicsize__),
    "data": POINTER,
    "nd": INT,
    "dimensions": SIZE.as_pointer(),
    "strides": SIZE.as_pointer(),
    "base": POINTER,
    "descr": POINTER,
    "flags": INT,
}
C_CONTIGUOUS = 0x0001
WRITEABLE = 0x0400

# These helpers in numba's own C code only call the C library, so each kernel gets its own.
WRAPPERS = {"numba_nextafter": DOUBLE, "numba_nextafterf": ir.FloatType()}


def entry_module(context: BaseContext, described: FunctionDescriptor, signature: Signature) -> str:
    """Return LLVM code that defines the entry of a kernel that numba has compiled."""
    module = context.create_module("entry")
    _define_wrappers(context, module)
    function = ir.Function(module, ir.FunctionType(POINTER, [POINTER, POINTER]), ENTRY)
    builder = ir.IRBuilder(function.append_basic_block())
    code = Emitter(context, builder)

    given, kinds = function.args
    arguments = _Unpacker(code).members(given, kinds, signature.args)
    with builder.if_then(cgutils.is_not_null(builder, code.call("PyErr_Occurred", POINTER))):
        builder.ret(POINTER(None))  # an integer was too large

    callee_type = context.call_conv.get_function_type(signature.return_type, signature.args)
    kernel = ir.Function(module, callee_type, described.llvm_func_name)
    thread = code.call("PyEval_SaveThread", POINTER)
    status, result = context.call_conv.call_function(
        builder, kernel, signature.return_type, signature.args, arguments
    )
    code.call("PyEval_RestoreThread", VOID, thread)

    with builder.if_then(status.is_error):
        error_class = builder.load(ir.GlobalVariable(module, POINTER, "PyExc_RuntimeError"))
        message = context.insert_const_string(module, f"the kernel {described.qualname} raised an exception")
        code.call("PyErr_SetString", VOID, error_class, message)
        builder.ret(POINTER(None))
    builder.ret(_wrap(code, result, signature.return_type))
    return str(module)


def _define_wrappers(context: BaseContext, module: ir.Module) -> None:
    for name, number in WRAPPERS.items():
        wrapper = ir.Function(module, ir.FunctionType(number, [number, number]), name)
        code = Emitter(context, ir.IRBuilder(wrapper.append_basic_block()))
        code.builder.ret(code.call(name.removeprefix("numba_"), number, *wrapper.args))


class _Unpacker:
    """Writes the instructions that check Python's objects, and turn them into numba's values."""

    def __init__(self, code: Emitter) -> None:
        self.code = code
        self.builder = code.builder
        self.refusal = self.builder.append_basic_block()
        with self.builder.goto_block(self.refusal):
            not_implemented = ir.GlobalVariable(
                self.builder.module, ir.IntType(8), "_Py_NotImplementedStruct"
            )
            self.builder.ret(_build_value(code, "O", not_implemented))

    def members(self, source: ir.Value, kind: ir.Value, member_types: Sequence[types.Type]) -> list[ir.Value]:
        """Unpack a tuple. Its kind is its class, followed by the kinds of its members."""
        self._require_class(source, self._item(kind, 0))
        self._require_equal(self.code.call("PyTuple_Size", SIZE, source), SIZE(len(member_types)))
        return [
            self._value(self._item(source, place), self._item(kind, place + 1), member_type)
            for place, member_type in enumerate(member_types)
        ]

    def _value(self, source: ir.Value, kind: ir.Value, wanted: types.Type) -> ir.Value:
        context = self.code.context
        if isinstance(wanted, types.Array):
            return self._array(source, kind, wanted)
        if isinstance(wanted, types.BaseTuple):
            return context.make_tuple(self.builder, wanted, self.members(source, kind, wanted.types))
        self._require_class(source, kind)
        if wanted == types.none:
            return context.get_dummy_value()
        if wanted == types.boolean:
            return self.builder.trunc(self.code.call("PyObject_IsTrue", INT, source), ir.IntType(1))
        if isinstance(wanted, types.Float):
            number = self.code.call("PyFloat_AsDouble", DOUBLE, source)
            return context.cast(self.builder, number, types.float64, wanted)
        reader = "PyLong_AsLongLong" if wanted.signed else "PyLong_AsUnsignedLongLongMask"
        return context.cast(self.builder, self.code.call(reader, LONG_LONG, source), types.int64, wanted)

    def _array(self, source: ir.Value, kind: ir.Value, wanted: types.Array) -> ir.Value:
        """Unpack an array. Its kind starts with its class and its dtype."""
        builder = self.builder
        fields = builder.bitcast(source, ir.LiteralStructType(ARRAY_FIELDS.values()).as_pointer())

        def field(name: str) -> ir.Value:
            return builder.load(cgutils.gep_inbounds(builder, fields, 0, list(ARRAY_FIELDS).index(name)))

        def by_axis(numbers: ir.Value) -> list[ir.Value]:
            return [builder.load(builder.gep(numbers, [SIZE(axis)])) for axis in range(wanted.ndim)]

        flags = (C_CONTIGUOUS if wanted.layout == "C" else 0) | (WRITEABLE if wanted.mutable else 0)
        self._require_class(source, self._item(kind, 0))
        self._require_equal(field("descr"), self._item(kind, 1))
        self._require_equal(field("nd"), INT(wanted.ndim))
        self._require_equal(builder.and_(field("flags"), INT(C_CONTIGUOUS | WRITEABLE)), INT(flags))
        return self.code.array(wanted, field("data"), by_axis(field("dimensions")), by_axis(field("strides")))

    def _item(self, source: ir.Value, place: int) -> ir.Value:
        return self.code.call("PyTuple_GetItem", POINTER, source, SIZE(place))

    def _require_class(self, source: ir.Value, cls: ir.Value) -> None:
        found = self.code.call("PyObject_Type", POINTER, source)
        self.code.call("Py_DecRef", VOID, found)
        self._require_equal(found, cls)

    def _require_equal(self, found: ir.Value, wanted: ir.Value) -> None:
        onward = self.builder.append_basic_block()
        self.builder.cbranch(self.builder.icmp_unsigned("==", found, wanted), onward, self.refusal)
        self.builder.position_at_end(onward)


def _wrap(code: Emitter, value: ir.Value, given: types.Type) -> ir.Value:
    """Return a new Python object for a kernel's result."""
    given = types.unliteral(given)
    if given == types.none:
        return _build_value(code, "")
    if isinstance(given, types.BaseTuple):
        members = zip(cgutils.unpack_tuple(code.builder, value, len(given)), given.types, strict=True)
        return _build_value(code, f"({'N' * len(given)})", *(_wrap(code, *member) for member in members))
    if given == types.boolean:
        return code.call("PyBool_FromLong", POINTER, code.builder.zext(value, SIZE))
    if isinstance(given, types.Float):
        return _build_value(code, "d", code.context.cast(code.builder, value, given, types.float64))
    if isinstance(given, types.Integer):
        number = code.context.cast(code.builder, value, given, types.int64)
        return _build_value(code, "L" if given.signed else "K", number)
    raise TypeError(f"a kernel returns nothing, a number or a tuple of numbers, not {given}")


def _build_value(code: Emitter, layout: str, *values: ir.Value) -> ir.Value:
    module = code.builder.module
    signature = ir.FunctionType(POINTER, [POINTER], var_arg=True)
    function = cgutils.get_or_insert_function(module, signature, "Py_BuildValue")
    return code.builder.call(function, [code.context.insert_const_string(module, layout), *values])
