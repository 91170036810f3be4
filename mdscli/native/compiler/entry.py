"""The function through which Python enters a kernel: `PyObject *entry(PyObject *arguments)`.

It unpacks a tuple, releases the GIL, runs the kernel and wraps its result. Unpacking in Python would take
longer than many kernels do. The caller has checked the kinds of the arguments. Only Python's stable ABI is
used, and the first fields of numpy's `PyArrayObject`, which every compiled extension reads.
"""

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature

from mdscli.native.compiler.emitting import Emitter

POINTER = cgutils.voidptr_t
SIZE = cgutils.intp_t
INT = ir.IntType(32)
LONG_LONG = ir.IntType(64)
DOUBLE = ir.DoubleType()
ARRAY_OBJECT = ir.LiteralStructType(
    [ir.ArrayType(ir.IntType(8), object.__basicsize__), POINTER, INT, SIZE.as_pointer(), SIZE.as_pointer()]
)
DATA_FIELD, SHAPE_FIELD, STRIDES_FIELD = 1, 3, 4


def entry_module(context: BaseContext, symbol: str, name: str, callee: str, signature: Signature) -> str:
    """Return LLVM code that defines `symbol`. It calls `callee`, numba's code for the kernel `name`."""
    module = context.create_module("entry")
    function = ir.Function(module, ir.FunctionType(POINTER, [POINTER]), symbol)
    writer = _Writer(context, ir.IRBuilder(function.append_basic_block()))
    builder = writer.builder

    arguments = writer.unpack_members(function.args[0], signature.args)
    with builder.if_then(cgutils.is_not_null(builder, writer.call("PyErr_Occurred", POINTER))):
        builder.ret(POINTER(None))  # an integer was too large

    callee_type = context.call_conv.get_function_type(signature.return_type, signature.args)
    kernel = ir.Function(module, callee_type, callee)
    thread = writer.call("PyEval_SaveThread", POINTER)
    status, result = context.call_conv.call_function(
        builder, kernel, signature.return_type, signature.args, arguments
    )
    writer.call("PyEval_RestoreThread", ir.VoidType(), thread)

    with builder.if_then(status.is_error):
        error_class = builder.load(ir.GlobalVariable(module, POINTER, "PyExc_RuntimeError"))
        message = context.insert_const_string(module, f"the kernel {name} raised an exception")
        writer.call("PyErr_SetString", ir.VoidType(), error_class, message)
        builder.ret(POINTER(None))
    builder.ret(writer.wrap(result, signature.return_type))
    return str(module)


def fatal_module(context: BaseContext, symbols: list[str]) -> str:
    """Return LLVM code that defines each of `symbols` as a function that ends the process, saying why."""
    module = context.create_module("fatal")
    for symbol in symbols:
        function = ir.Function(module, ir.FunctionType(ir.VoidType(), []), symbol)
        writer = _Writer(context, ir.IRBuilder(function.append_basic_block()))
        message = context.insert_const_string(module, f"a kernel called {symbol}, which only numba has")
        writer.call("Py_FatalError", ir.VoidType(), message)
        writer.builder.unreachable()
    return str(module)


class _Writer(Emitter):
    """Writes the instructions that turn Python's objects into numba's values, and back."""

    def unpack_members(self, source: ir.Value, kinds: tuple[types.Type, ...]) -> list[ir.Value]:
        return [
            self._unpack(self.call("PyTuple_GetItem", POINTER, source, SIZE(place)), kind)
            for place, kind in enumerate(kinds)
        ]

    def _unpack(self, source: ir.Value, kind: types.Type) -> ir.Value:
        if isinstance(kind, types.Array):
            return self._unpack_array(source, kind)
        if isinstance(kind, types.BaseTuple):
            return self.context.make_tuple(self.builder, kind, self.unpack_members(source, kind.types))
        if kind == types.none:
            return self.context.get_dummy_value()
        if kind == types.boolean:
            return self.builder.trunc(self.call("PyObject_IsTrue", INT, source), ir.IntType(1))
        if isinstance(kind, types.Float):
            number = self.call("PyFloat_AsDouble", DOUBLE, source)
            return self.context.cast(self.builder, number, types.float64, kind)
        reader = "PyLong_AsLongLong" if kind.signed else "PyLong_AsUnsignedLongLongMask"
        return self.context.cast(self.builder, self.call(reader, LONG_LONG, source), types.int64, kind)

    def _unpack_array(self, source: ir.Value, kind: types.Array) -> ir.Value:
        builder = self.builder
        fields = builder.bitcast(source, ARRAY_OBJECT.as_pointer())

        def field(place: int) -> ir.Value:
            return builder.load(cgutils.gep_inbounds(builder, fields, 0, place))

        def by_axis(numbers: ir.Value) -> list[ir.Value]:
            return [builder.load(builder.gep(numbers, [SIZE(axis)])) for axis in range(kind.ndim)]

        return self.array(kind, field(DATA_FIELD), by_axis(field(SHAPE_FIELD)), by_axis(field(STRIDES_FIELD)))

    def wrap(self, value: ir.Value, kind: types.Type) -> ir.Value:
        """Return a new Python object for a kernel's result."""
        kind = types.unliteral(kind)
        if kind == types.none:
            return self._build_value("")
        if isinstance(kind, types.BaseTuple):
            members = zip(cgutils.unpack_tuple(self.builder, value, len(kind)), kind.types, strict=True)
            return self._build_value(f"({'N' * len(kind)})", *(self.wrap(*member) for member in members))
        if kind == types.boolean:
            return self.call("PyBool_FromLong", POINTER, self.builder.zext(value, SIZE))
        if isinstance(kind, types.Float):
            return self._build_value("d", self.context.cast(self.builder, value, kind, types.float64))
        if isinstance(kind, types.Integer):
            number = self.context.cast(self.builder, value, kind, types.int64)
            return self._build_value("L" if kind.signed else "K", number)
        raise TypeError(f"a kernel returns nothing, a number or a tuple of numbers, not {kind}")

    def _build_value(self, layout: str, *values: ir.Value) -> ir.Value:
        module = self.builder.module
        signature = ir.FunctionType(POINTER, [POINTER], var_arg=True)
        function = cgutils.get_or_insert_function(module, signature, "Py_BuildValue")
        return self.builder.call(function, [self.context.insert_const_string(module, layout), *values])
