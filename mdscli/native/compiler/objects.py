"""Turn a kernel into an object file that needs only Python and the C library."""

import ctypes
from functools import cache

import llvmlite.binding as llvm

from mdscli.native.compiler.entry import entry_module, fatal_module
from mdscli.native.compiler.functions import compile_function, numba_type
from mdscli.native.compiler_process import Request
from mdscli.native.target import target_machine

_code_generator = cache(target_machine)


def object_file(request: Request) -> bytes:
    arguments = tuple(numba_type(request.arguments).types)
    dispatcher = compile_function(request.kernel, request.sources, arguments)
    compiled = dispatcher.overloads[arguments]
    context = compiled.target_context
    callee = compiled.fndesc.llvm_func_name

    module = llvm.parse_assembly(dispatcher.inspect_llvm(arguments))
    entry = entry_module(context, request.symbol, dispatcher.__name__, callee, compiled.signature)
    module.link_in(llvm.parse_assembly(entry))
    module.link_in(llvm.parse_assembly(fatal_module(context, _missing_functions(module))))
    _hide_all_but(request.symbol, module)
    module.verify()
    return _code_generator().emit_object(module)


def _missing_functions(module: llvm.ModuleRef) -> list[str]:
    """Return the names of the helpers that a kernel would take from numba's own C library."""
    process = ctypes.CDLL(None)
    declared = [function.name for function in module.functions if function.is_declaration]
    return [name for name in declared if not name.startswith("llvm.") and not hasattr(process, name)]


def _hide_all_but(symbol: str, module: llvm.ModuleRef) -> None:
    """numba's names are unique only within one process, so those of two object files could clash."""
    for value in *module.functions, *module.global_variables:
        if not value.is_declaration and value.name != symbol and not value.name.startswith("llvm."):
            value.linkage = "internal"
