"""The processor that kernels are compiled for, and the loading of their machine code."""

import ctypes
import marshal
import os
from functools import cache
from typing import NamedTuple

import llvmlite.binding as llvm

from mdscli.native.kinds import EntryPoint

ENTRY = "mdscli_entry"
OPTIMISATION = 0  # it applies only to entries, which merely pass values on
_ENTRY_TYPE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)
_engines: list[llvm.ExecutionEngine] = []  # they own the memory of the loaded code


class Processor(NamedTuple):
    triple: str
    name: str
    features: str


@cache
def processor() -> Processor:
    """Return this machine's processor, or the one that numba's environment variables put in its place."""
    name = os.environ.get("NUMBA_CPU_NAME")
    features = os.environ.get("NUMBA_CPU_FEATURES", "" if name == "generic" else _host_features())
    return Processor(llvm.get_process_triple(), name or llvm.get_host_cpu_name(), features)


def _host_features() -> str:
    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot list them on some ARM systems, and then goes by the processor's name
        return ""
    if os.environ.get("NUMBA_ENABLE_AVX") == "0":
        features.update({name: False for name in features if name.startswith("avx")})
    return features.flatten()


def target_machine() -> llvm.TargetMachine:
    """Return a code generator with the settings that numba uses for code that is loaded into memory.

    The large code model, which `jitdefault` means on 64-bit processors, lets that code lie at any distance
    from its constants and from the C library. ARM's usual model reaches only 4 GB.
    """
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple, name, features = processor()
    target = llvm.Target.from_triple(triple)
    relocation = "static" if target.name.startswith("x86") else "pic" if "ppc" in target.name else "default"
    return target.create_target_machine(
        name, features, OPTIMISATION, relocation, codemodel="jitdefault", jit=True
    )


def link(code: bytes) -> EntryPoint:
    """Load a marshalled list of object files, and return their entry.

    Each kernel has a linker of its own, since numba's names are unique only within one compiler's process. On
    ARM, llvmlite's default memory manager keeps the parts of an object near each other.
    """
    llvm.check_jit_execution()
    empty = llvm.parse_assembly("")
    engine = llvm.create_mcjit_compiler(empty, target_machine())
    engine.remove_module(empty)  # an engine must start with a module, and would spend time compiling it
    for object_file in marshal.loads(code):
        engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    _engines.append(engine)
    return _ENTRY_TYPE(engine.get_function_address(ENTRY))
