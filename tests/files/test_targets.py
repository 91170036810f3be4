"""No failure leaves a partial file under a target's name, or spoils the old one."""

import os
import shlex
import signal
import subprocess
import sys

import pytest

from mdscli.errors import UsageError
from mdscli.files.write import check_targets, replacing, together
from tests.conftest import COMMAND


@pytest.fixture
def shell(tmp_path):
    """Run bash in a scratch folder that holds a small graph."""
    (tmp_path / "edges.txt").write_text("a b\nb c\n")

    def run(script):
        script = f'mdscli() {{ {shlex.join(COMMAND)} "$@" -q; }}; {script}'
        return subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=300
        )

    return run


def test_targets_are_checked_before_any_work(tmp_path, save):
    source = save("a b")
    (tmp_path / "link").symlink_to(source)
    os.link(source, tmp_path / "twin")
    for targets, message in [
        ([tmp_path / "link"], "also an input"),
        ([tmp_path / "twin"], "also an input"),
        ([tmp_path / "a", f"{tmp_path}/./a"], "two outputs"),
        ([None, "/dev/stdout"], "two outputs"),
    ]:
        with pytest.raises(UsageError, match=message):
            check_targets(targets, [source])
    for target, message in (tmp_path, "is a folder"), (tmp_path / "no/a", "does not exist"):
        with pytest.raises(OSError, match=message):
            check_targets([target])
    check_targets([None, tmp_path / "new", os.devnull, os.devnull], [source, "-", [[0]]])
    assert sorted(os.listdir(tmp_path)) == ["input.txt", "link", "twin"]


def test_replacing_keeps_permissions_and_links(tmp_path, save):
    old = save("old")
    old.chmod(0o640)
    (tmp_path / "link").symlink_to(old)
    with replacing(tmp_path / "link") as file:
        file.write(b"new")
    assert (old.read_text(), old.stat().st_mode & 0o777, (tmp_path / "link").is_symlink()) == (
        "new",
        0o640,
        True,
    )


def test_a_failure_in_one_output_leaves_every_old_one(tmp_path, save):
    first, second = save("old", "a"), save("old", "b")
    with pytest.raises(KeyboardInterrupt), together():
        with replacing(first) as file:
            file.write(b"new")
        with replacing(second):
            raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old\n", "b": "old\n"}


def test_a_kill_while_writing_leaves_the_old_file(save):
    script = """if True:
        import os, sys
        from mdscli.files.write import replacing
        with replacing(sys.argv[1]) as file:
            file.write(b"new" * 99999)
            os.kill(os.getpid(), 9)"""
    old = save("old")
    assert subprocess.run([sys.executable, "-c", script, old]).returncode == -signal.SIGKILL
    assert old.read_text() == "old\n"


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.h5"])
def test_a_full_disk_leaves_the_old_file(shell, tmp_path, name):
    run = shell(f"echo old > {name}; ulimit -f 0; mdscli layout edges.txt -o {name}")
    assert (run.returncode, run.stderr) == (1, f"mdscli: error: {name}: File too large\n")
    assert sorted(os.listdir(tmp_path)) == ["edges.txt", name]
    assert (tmp_path / name).read_text() == "old\n"


@pytest.mark.skipif(not hasattr(os, "posix_fallocate"), reason="cannot claim room on the disk")
@pytest.mark.parametrize("room", [0, 9000])
def test_a_large_hdf5_file_on_a_full_disk(shell, tmp_path, room):
    run = shell(f"ulimit -f {room}; mdscli generate blobs --points 5000 --dim 1000 -o out.h5")
    assert (run.returncode, run.stderr) == (1, "mdscli: error: out.h5: File too large\n")
    assert os.listdir(tmp_path) == ["edges.txt"]


@pytest.mark.parametrize(
    "script",
    [
        "echo -n > log; (echo -n i; mdscli layout edges.txt -o /dev/stdout) >> log; tail -c +2 log",
        "mkfifo in out; cat edges.txt > in & cat out & mdscli layout in -o out; wait",
        "mdscli layout <(gzip < edges.txt) -o >(cat); wait $!",
        "mkfifo run.h5; cat run.h5 | mdscli layout - & mdscli layout - -o run.h5 < edges.txt; wait",
    ],
)
def test_streams(shell, script):
    run = shell(script)
    assert ([line.split(",")[0] for line in run.stdout.splitlines()], run.stderr) == (
        ["id", "a", "b", "c"],
        "",
    )


def test_a_closed_pipe_is_quiet(save):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*COMMAND, "layout", save("a b"), "-q"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert run.returncode != 0
    assert run.stderr == b""
