"""`python -m benchmarks [SUITE[.CASE] ...]` runs the `bench_*` functions of the `bench_*` modules."""

import pkgutil
import sys
from importlib import import_module

import benchmarks

if __name__ == "__main__":
    modules = [module.name for module in pkgutil.iter_modules(benchmarks.__path__)]
    for wanted in sys.argv[1:] or [
        name.removeprefix("bench_") for name in modules if name.startswith("bench_")
    ]:
        suite, _, case = wanted.partition(".")
        for name, function in vars(import_module(f"benchmarks.bench_{suite}")).items():
            if name.startswith("bench_") and case in ("", name.removeprefix("bench_")):
                print(f"\n## {suite}.{name.removeprefix('bench_')}")
                function()
