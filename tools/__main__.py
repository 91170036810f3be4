"""Write man/, completions/ and the type stub. With --check, only fail if they are out of date."""

import argparse
import sys
from pathlib import Path

from mdscli.cli.app import build_app
from tools import completions, man, stub

ROOT = Path(__file__).parents[1]
FOLDERS = ["man", "completions"]  # these hold generated files alone, so any other file in them is stale


def generated() -> dict[str, str]:
    """Return each file's text, by its path in the checkout."""
    root = build_app().page
    return {**man.files(root), **completions.files(root), stub.PATH: stub.stub()}


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools", description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    wanted = {ROOT / name: text for name, text in generated().items()}
    paths = [*wanted, *(path for folder in FOLDERS for path in (ROOT / folder).glob("*"))]
    present = {path: path.read_text("utf-8") for path in paths if path.exists()}
    stale = sorted(path for path in wanted | present if wanted.get(path) != present.get(path))
    if check and stale:
        sys.exit(f"out of date: {', '.join(path.name for path in stale)}; run: python -m tools")
    for path in stale:
        path.parent.mkdir(exist_ok=True)
        if path in wanted:
            path.write_text(wanted[path], "utf-8")
        else:
            path.unlink()


if __name__ == "__main__":
    main()
