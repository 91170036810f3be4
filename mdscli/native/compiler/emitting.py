"""What the definitions of primitives share.

A definition is a numba intrinsic. It is called with the types of its operands, and returns its signature and
a function that writes its LLVM instructions, or None if it does not take those types.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature

Definition = tuple[Signature, Callable[..., ir.Value | None]] | None


class Emitter(NamedTuple):
    """The place at which instructions are being written."""

    context: BaseContext
    builder: ir.IRBuilder

    def call(self, name: str, result: ir.Type, *arguments: ir.Value) -> ir.Value:
        """Call a function of LLVM, of Python or of the C library."""
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def address(self, kind: types.Array, array: ir.Value, offset: ir.Value) -> ir.Value:
        """Return the address of an element, counted from the start of a contiguous array."""
        data = self.context.data_model_manager[kind].get(self.builder, array, "data")
        return self.builder.gep(data, [offset])

    def array(
        self, kind: types.Array, data: ir.Value, shape: Sequence[ir.Value], strides: Sequence[ir.Value]
    ) -> ir.Value:
        """Return an array over memory that it does not own."""
        builder = self.builder
        model = self.context.data_model_manager[kind]
        element = self.context.get_data_type(kind.dtype)
        fields = {
            "data": builder.bitcast(data, element.as_pointer()),
            "shape": cgutils.pack_array(builder, shape, cgutils.intp_t),
            "strides": cgutils.pack_array(builder, strides, cgutils.intp_t),
            "nitems": reduce(builder.mul, shape, cgutils.intp_t(1)),
            "itemsize": cgutils.intp_t(self.context.get_abi_sizeof(element)),
        }
        array = model.get_value_type()(None)  # the other fields, which name the owner, stay null
        for name, value in fields.items():
            array = model.set(builder, array, value, name)
        return array


def defined(signature: Signature, emit: Callable[..., ir.Value | None]) -> Definition:
    """Return a definition whose instructions `emit(emitter, *operands)` writes."""

    def lower(
        context: BaseContext, builder: ir.IRBuilder, _: Signature, operands: Sequence[ir.Value]
    ) -> ir.Value:
        result = emit(Emitter(context, builder), *operands)
        return context.get_dummy_value() if signature.return_type == types.void else result

    return signature, lower
