"""Turn a kernel into object files that need only Python and the C library."""

import ctypes
from functools import cache

import llvmlite.binding as llvm

from mdscli.native.compiler.entry import WRAPPERS, entry_module
from mdscli.native.compiler.functions import compile_function, numba_type
from mdscli.native.compiler_process import Request
from mdscli.native.target import target_machine

_code_generator = cache(target_machine)


def object_files(request: Request) -> list[bytes]:
    """Return the machine code that numba makes of a kernel, and that of the function that enters it."""
    compiled = compile_function(request.kernel, request.sources, tuple(numba_type(request.arguments).types))
    if compiled.library.has_dynamic_globals:
        raise ValueError("a kernel cannot use a large array as a constant; pass it as an argument")
    _, _, (kernel_code, bitcode) = compiled.library.serialize_using_object_code()
    _refuse_numbas_helpers(llvm.parse_bitcode(bitcode))

    entry = llvm.parse_assembly(entry_module(compiled.target_context, compiled.fndesc, compiled.signature))
    entry.verify()
    return [kernel_code, _code_generator().emit_object(entry)]


def _refuse_numbas_helpers(module: llvm.ModuleRef) -> None:
    """Refuse a kernel that calls numba's own C code, which a later run will not have loaded."""
    process = ctypes.CDLL(None)
    for name in (function.name for function in module.functions if function.is_declaration):
        if not (name.startswith("llvm.") or name in WRAPPERS or hasattr(process, name)):
            raise NameError(f"a kernel cannot call {name}, which only numba has")
