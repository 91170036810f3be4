import os
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from mdscli.cli.app import main

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "mdscli"]
# The reference data and some hardware may be absent.
FAIR_SKIPS = ("../shared", "empty parameter set", "processor", "one CPU")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# Under nohup the commands would inherit an ignored SIGHUP, and rightly not stop for it.
signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def child_processes_import_this_checkout(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is kept beside the checkout."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the reference data in ../shared is absent")
    return folder


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run a command in this process, in a scratch folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(code=end.value.code or 0, out=out, err=err)

    return run


def run_process(*arguments, **keywords):
    """Run a command as a user would."""
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **keywords
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip_in_ci((yield))


def _refuse_skip_in_ci(report):
    """CI installs every package and program, so a test that skips there for want of one was never run."""
    reason = str(report.longrepr)
    if os.environ.get("MDSCLI_NO_SKIPS") and report.skipped and not any(why in reason for why in FAIR_SKIPS):
        report.outcome = "failed"
        report.longrepr = f"no test may skip in CI: {reason}"
    return report
