"""Write man/ and completions/. With --check, only fail if they are out of date."""

import argparse
import sys
from pathlib import Path

import typer

from mdscli.cli.app import build_app
from tools import completions, man

ROOT = Path(__file__).parents[1]


def generated() -> dict[str, str]:
    """Each file's text, by its path in the checkout."""
    app = build_app()
    root = typer.Context(app, info_name="mdscli", **app.context_settings)
    commands = {name: typer.Context(each, root, name) for name, each in app.commands.items()}
    return {
        **{f"man/{man.title(each)}.1": man.page(each) for each in (root, *commands.values())},
        "completions/mdscli.bash": completions.bash(root, commands),
        "completions/_mdscli": completions.zsh(root, commands),
        "completions/mdscli.fish": completions.fish(root, commands),
    }


def main() -> None:
    parser = argparse.ArgumentParser("python -m tools", description=__doc__)
    parser.add_argument("--check", action="store_true")
    check = parser.parse_args().check
    wanted = {ROOT / name: text for name, text in generated().items()}
    present = {
        path: path.read_text("utf-8")
        for folder in {each.parent for each in wanted}
        for path in folder.glob("*")
    }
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
