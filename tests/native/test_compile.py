"""`mdscli compile`."""

from pathlib import Path

import mdscli
from mdscli.api import compile as compile_api
from tests.conftest import ROOT, run_process


def test_after_it_the_usual_commands_compile_nothing(cli, tmp_path, monkeypatch):
    flat_jobs = {purpose: job for purpose, job in compile_api._jobs().items() if "3-D" not in purpose}
    monkeypatch.setattr(compile_api, "_jobs", lambda: flat_jobs)  # no other test needs the others' kernels
    compiling = cli("compile")
    assert (compiling.code, compiling.out) == (0, "")
    assert "ready: layouts of graphs" in compiling.err

    run = tmp_path / "run.h5"
    for arguments in [("layout", ROOT / "examples/mesh.txt", "-o", run), ("score", run), ("gridify", run)]:
        done = run_process(*arguments, check=True)
        assert "compiling" not in done.stderr


def test_it_fills_a_new_folder_with_kernels_that_this_process_has_loaded(tmp_path, monkeypatch):
    mesh = ROOT / "examples/mesh.txt"
    mdscli.layout(mesh)
    monkeypatch.setattr(compile_api, "_jobs", dict)
    monkeypatch.setenv("MDSCLI_CACHE", str(tmp_path / "new"))
    assert mdscli.compile() == tmp_path / "new"
    assert "compiling" not in run_process("layout", mesh, check=True).stderr


def test_a_folder_that_cannot_be_written_is_refused(cli, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("MDSCLI_CACHE", "file/cache")
    result = cli("compile")
    assert result.code == 1
    assert "set MDSCLI_CACHE" in result.err
