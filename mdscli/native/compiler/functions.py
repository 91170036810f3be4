"""Make numba's functions and types from the sources and kinds that the compiler is sent."""

import marshal
from collections import namedtuple
from functools import cache
from importlib import import_module
from types import CellType, CodeType, FunctionType, ModuleType

import numba
import numpy as np
from numba import types
from numba.core.compiler import CompilerBase, CompileResult, DefaultPassBuilder
from numba.core.compiler_machinery import PassManager
from numba.core.typed_passes import NopythonRewrites
from numba.core.untyped_passes import InlineClosureLikes
from numba.extending import register_jitable

from mdscli.native.compiler import atomics, by_processor, vectors
from mdscli.native.kinds import ArrayKind, PortableKind, TupleClass, TupleKind
from mdscli.native.routines import Call, ConstantArray, ConstantTuple, Library, Namespace, Primitive, Source


class _Pipeline(CompilerBase):
    """numba's usual passes, without those that have nothing to do in a kernel and yet take long."""

    def define_pipelines(self) -> list[PassManager]:
        idle = [NopythonRewrites]  # it fuses expressions of whole arrays, which would allocate
        if not any(isinstance(constant, CodeType) for constant in self.state.func_id.code.co_consts):
            idle.append(InlineClosureLikes)
        pipeline = PassManager("kernel")
        for step, description in DefaultPassBuilder.define_nopython_pipeline(self.state).passes:
            if step not in idle:
                pipeline.add_pass(step, description)
        pipeline.finalize()
        return [pipeline]


OPTIONS = {
    "pipeline_class": _Pipeline,
    "error_model": "numpy",  # division by zero gives infinity, and needs no test
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "_nrt": False,  # without numba's runtime no references are counted, and allocating is an error
}
PRIMITIVES = vars(vectors) | vars(by_processor) | vars(atomics)

_functions: dict[str, FunctionType] = {}  # by digest, so that kernels share the routines compiled so far


def compile_function(
    digest: str, sources: dict[str, Source], arguments: tuple[types.Type, ...]
) -> CompileResult:
    """Compile a routine for these types of arguments."""
    dispatcher = numba.njit(**OPTIONS)(_function(digest, sources))
    dispatcher.compile(arguments)
    return dispatcher.overloads[arguments]


def numba_type(kind: PortableKind) -> types.Type:
    if kind is None:
        return types.none
    if isinstance(kind, ArrayKind):
        layout = "C" if kind.is_contiguous else "A"
        return types.Array(numba.from_dtype(kind.dtype), kind.ndim, layout, readonly=not kind.is_writeable)
    if isinstance(kind, TupleKind):
        members = [numba_type(member) for member in kind.members]
        return types.BaseTuple.from_types(members, kind.cls and _named_tuple(kind.cls))
    return numba.from_dtype(kind)


@cache
def _named_tuple(cls: TupleClass) -> type:
    return namedtuple(cls.name, cls.fields)


def _function(digest: str, sources: dict[str, Source]) -> FunctionType:
    """Return a routine as a Python function that compiled code can call."""
    if digest in _functions:
        return _functions[digest]
    source = sources[digest]
    code = marshal.loads(source.code)
    cells = tuple(CellType() for _ in source.closure)
    function = FunctionType(code, {"__name__": __name__, "__builtins__": __builtins__}, closure=cells)
    # Unlike `njit`, this does not compile a function again for each literal that it is passed.
    _functions[digest] = register_jitable(**OPTIONS)(function)

    callees = [_function(callee, sources) for callee in source.callees]
    function.__globals__.update({name: _value(value, callees) for name, value in source.globals.items()})
    function.__defaults__ = tuple(_value(value, callees) for value in source.defaults) or None
    for cell, value in zip(cells, source.closure, strict=True):
        cell.cell_contents = _value(value, callees)
    return function


def _value(portable: object, callees: list[FunctionType]) -> object:
    match portable:
        case Call(callee):
            return callees[callee]
        case Primitive(name):
            return PRIMITIVES[name]
        case Library(module, None):
            return import_module(module)
        case Library(module, str(function)):
            return getattr(import_module(module), function)
        case Namespace(members):
            namespace = ModuleType("namespace")
            vars(namespace).update({name: _value(member, callees) for name, member in members.items()})
            return namespace
        case TupleClass():
            return _named_tuple(portable)
        case ConstantTuple(cls, members):
            values = [_value(member, callees) for member in members]
            return _named_tuple(cls)(*values) if cls else tuple(values)
        case ConstantArray(dtype, values):
            return np.array(values, dtype)
    return portable
