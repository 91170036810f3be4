"""Write mdscli/__init__.pyi, in which editors and type checkers find every keyword of a public function."""

import ast
import inspect
import re
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mdscli

PATH = "mdscli/__init__.pyi"
ROOT = Path(__file__).parents[1]
HEADER = f'''\
# Written by `python -m tools`. Do not edit.
"""{mdscli.__doc__}"""

from collections.abc import Iterable
from typing import Any, Literal
from mdscli.api.public import InputLike
'''


def stub() -> str:
    imports: list[str] = []
    functions = []
    for name in mdscli.__all__:
        public = getattr(mdscli, name)
        if inspect.isfunction(public):
            module = ast.parse(inspect.getsource(sys.modules[public.__module__]))
            definition = _definition(public, module)
            functions.append(ast.unparse(definition))
            imports += _imports(definition, module, public.__module__)
        else:
            imports.append(f"from {public.__module__} import {name}")
    names = ["__version__: str", f"__all__ = {sorted(mdscli.__all__)}"]
    text = "\n".join([HEADER, *dict.fromkeys(imports), *names, *functions])
    return _ruff(
        _ruff(text, "check", "--fix-only", "--unsafe-fixes", "--select=I,F401,RUF022,UP037"), "format"
    )


def _definition(function: Callable[..., Any], module: ast.Module) -> ast.FunctionDef:
    """Return the function as it is written, with its options in place of `**keywords`, and no code."""
    definitions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    definition = definitions[function.__name__]
    arguments = definition.args
    if hasattr(function, "__signature__"):
        written = inspect.signature(inspect.unwrap(function)).parameters
        arguments.kwarg = None
        for name, parameter in inspect.signature(function).parameters.items():
            if name not in written:
                arguments.kwonlyargs.append(ast.arg(name, _expression(parameter.annotation)))
                arguments.kw_defaults.append(ast.Constant(parameter.default))
    docstring = textwrap.indent(inspect.getdoc(function) or "", "    ").lstrip()
    definition.body = [ast.Expr(ast.Constant(f"{docstring}\n    "))]
    definition.decorator_list = []
    return definition


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _imports(definition: ast.FunctionDef, module: ast.Module, module_name: str) -> Iterator[str]:
    """Yield an import of each name that the module binds and the definition's annotations mention."""
    annotations = [node.annotation for node in ast.walk(definition.args) if isinstance(node, ast.arg)]
    text = " ".join(ast.unparse(node) for node in [*annotations, definition.returns] if node)
    mentioned = set(re.findall(r"\w+", text))
    imported = set()
    for node in ast.walk(module):
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                if (name := alias.asname or alias.name) in mentioned:
                    imported.add(name)
                    yield f"{origin}import {ast.unparse(alias)}"
    for name in sorted(mentioned & vars(sys.modules[module_name]).keys() - imported):
        yield f"from {module_name} import {name}"


def _ruff(text: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename", PATH]
    result = subprocess.run(
        command, input=text, stdout=subprocess.PIPE, encoding="utf-8", cwd=ROOT, check=True
    )
    return result.stdout


if __name__ == "__main__":
    (ROOT / PATH).write_text(stub(), "utf-8")
