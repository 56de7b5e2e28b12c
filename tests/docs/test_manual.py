"""Runs the manual's examples, page by page, in a folder that holds `photos/`.

A comment just above a block changes what happens to it: `<!-- file: NAME -->` saves it, and `<!-- not run: why -->`
only checks its syntax, options and recipe settings.
"""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
import typer

from rzoo.cli.main import app
from rzoo.cli.train import parse_settings
from training.recipe import configure

ROOT = Path(__file__).parents[2]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^(?:<!-- (file|not run): (.+?) -->\n+)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DEMO_ADDRESS = "http://127.0.0.1:7860"
each_page = pytest.mark.parametrize("manual", PAGES, ids=lambda page: page.name)


def rzoo_arguments(line):
    """What a line passes to rzoo, whether directly, after variables, or through accelerate."""
    words = shlex.split(line, comments=True)
    start = next((at for at, word in enumerate(words) if word in ("rzoo", "rzoo.cli")), None)
    return None if start is None else words[start + 1 : next((at for at, w in enumerate(words) if w in "|>"), None)]


def check_options(arguments):
    if "--help" not in arguments:
        context = typer.main.get_command(app).commands[arguments[0]].make_context(arguments[0], arguments[1:])
        if arguments[0] == "train" and context.params["recipe"]:
            configure(context.params["recipe"], parse_settings(context.args))


@each_page
def test_the_examples_work(manual, pictures, rzoo_cli, request, monkeypatch):
    monkeypatch.chdir(pictures.rename(pictures.with_name("photos")).parent)
    names = {"__name__": "example"}
    for mark, name, language, code in BLOCK.findall(manual.read_text(encoding="utf-8")):
        if mark == "file":
            Path(name).write_text(code, encoding="utf-8")
        elif language == "python":
            if DEMO_ADDRESS in code and not mark:
                code = code.replace(DEMO_ADDRESS, request.getfixturevalue("demo_url").rstrip("/"))
            program = compile(code, manual.name, "exec")
            if not mark:
                exec(program, names)
        elif language in ("sh", "bash"):
            for line in code.replace("\\\n", " ").splitlines():
                if (arguments := rzoo_arguments(line)) is None:
                    assert mark or subprocess.run(line, shell=True).returncode == 0, line
                elif mark or arguments[0] == "demo":
                    check_options(arguments)
                else:
                    done = rzoo_cli(*arguments)
                    assert done.status == 0, f"{line}\n{done.err}"
                    if ">" in (words := shlex.split(line, comments=True)):
                        Path(words[-1]).write_text(done.out, encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_the_links_lead_somewhere(manual):
    prose = BLOCK.sub("", manual.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)(?:#([^)]+))?\)", prose):
        target = manual.parent / file if file else manual
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
