"""The man pages as `man` shows them, and the completions in real, interactive shells."""

import os
import pty
import shutil
import subprocess
import threading
from contextlib import suppress

import pytest

from mdscli.cli.app import COMMANDS, build_app
from tools.__main__ import generated

# What is typed before Enter, and the arguments that the shell then passes.
KEYS = {
    "lay\t": "layout",
    "--ver\t": "--version",
    "layout --sched\tconv\t": "layout|--schedule|convergent",
    "layout --backend=sm\t": "layout|--backend=smacof",
    "layout --no-ref\t": "layout|--no-refine",
    "layout --weights uni\t": "layout|--weights|uniform",
    "layout --weights my\t": "layout|--weights|my graph.txt",
    "layout --dim my\t": "layout|--dim|my",
    "layout --quiet my\t": "layout|--quiet|my graph.txt",
    "layout --input-format lay\t--back\tpi\t": "layout|--input-format|layout|--backend|pivot",
    "gridify plot --backend c\t": "gridify|plot|--backend|cmds",
    "score -o fol\tin\t": "score|-o|folder/inner.csv",
    "score x --metrics default,trust\t": "score|x|--metrics|default,trustworthiness",
    "compare --backend=sgd,sm\t": "compare|--backend=sgd,smacof",
    "generate sad\t": "generate|saddle",
}
SHELLS = {
    "bash": (["--norc", "-i"], "source completions/mdscli.bash"),
    "zsh": (["-f", "-i"], "fpath=($PWD/completions $fpath); autoload compinit; compinit -u -D"),
    "fish": (["--no-config", "-i"], "source completions/mdscli.fish"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    echo = '#!/bin/sh\nIFS="|"; echo "$*" >> "$TYPED"\n'
    for name, text in {**generated(), "my graph.txt": "", "folder/inner.csv": "", "bin/mdscli": echo}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, "utf-8")
    (folder / "bin/mdscli").chmod(0o755)
    return folder


def drain(terminal):
    with suppress(OSError):
        while os.read(terminal, 4096):
            pass


@pytest.mark.parametrize("shell", SHELLS)
def test_completion(folder, tmp_path, shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is absent")
    (flags, setup), typed = SHELLS[shell], tmp_path / "typed"
    environment = {"HOME": str(tmp_path), "TYPED": str(typed), "TERM": "dumb", "LANG": "C.UTF-8"}
    environment["PATH"] = f"{folder}/bin:{os.environ['PATH']}"
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [shell, *flags], cwd=folder, env=environment, preexec_fn=lambda: os.login_tty(theirs)
    ) as run:
        os.close(theirs)
        threading.Thread(target=drain, args=[ours], daemon=True).start()
        os.write(ours, "\n".join([setup, *(f"mdscli {keys}" for keys in KEYS), "exit\n"]).encode())
        try:
            run.wait(60)
        finally:
            run.kill()
    os.close(ours)
    lines = (
        typed.read_text().replace("--schedule=", "--schedule|").replace("--backend=pivot", "--backend|pivot")
    )
    assert lines.splitlines() == list(KEYS.values())  # zsh joins an option to its value with =


@pytest.mark.skipif(not (shutil.which("man") and shutil.which("groff")), reason="man is absent")
@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_man_page(folder, name):
    command, page = build_app().commands.get(name) or build_app(), f"mdscli-{name}".strip("-")
    shown = subprocess.run(
        ["man", "--warnings", "-l", folder / "man" / f"{page}.1"],
        env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "MANWIDTH": "120"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert shown.stderr == ""
    flags = {flag for each in command.params for flag in each.opts + each.secondary_opts if flag[0] == "-"}
    assert flags <= set(shown.stdout.replace(",", " ").split())
    assert all(line in shown.stdout for line in ["EXIT STATUS", *command.epilog.splitlines()])
