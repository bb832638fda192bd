"""The README and the manual: their examples run, their links lead somewhere, and their options exist."""

import argparse
import os
import re
import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from contactscope.cli.arguments import build_parser
from contactscope.cli.commands import COMMANDS
from contactscope.manual import PAGES
from contactscope.predictors.fusion import predict

ROOT = Path(__file__).resolve().parents[1]
USERS_PAGES = [ROOT / "README.md", *(ROOT / "docs" / f"{page}.md" for page in PAGES if page != "benchmarks")]
ALL_PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "lab" / "README.md"])
BLOCK = re.compile(r"(?s)(?:Save (?:this|them) as `([^`]+)`:\s+)?```(\w*)\n(.*?)```", re.IGNORECASE)
OTHER_PROGRAMS_OPTIONS = {"--test", "--setup", "--help", "--index-url", "--array", "--cpus-per-task", "--mem"}
OPEN_AND_CLOSE = """
import os, sys
from contactscope.__main__ import main
from contactscope.gui.commands.documents import Documents

def start_and_quit(documents, paths, start=Documents.start_with):
    start(documents, paths)
    print(len(documents._window.workspace.records), flush=True)
    os._exit(0)

Documents.start_with = start_and_quit
sys.exit(main())
"""


def commands_in(block):
    """The arguments of each line, all of which must call ContactScope."""
    for line in block.splitlines():
        call = re.fullmatch(r"(?:contactscope|python3 installer/run\.py)(.*)", line)
        assert call, line
        yield shlex.split(call[1], comments=True)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def options_of(parser):
    options = set(parser._option_string_actions)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            options = options.union(*map(options_of, action.choices.values()))
    return options


def open_window(arguments):
    """How many proteins the window has, once it has started."""
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    return int(subprocess.check_output([sys.executable, "-c", OPEN_AND_CLOSE, *arguments], env=environment))


def test_every_example_runs(run, tmp_path, monkeypatch):
    """The pages share one folder, as they would for a reader. `fusion` goes without its large download."""
    monkeypatch.setattr(predict, "fusion", lambda *given: replace(predict.fusion_offline(*given), method="fusion"))
    monkeypatch.chdir(tmp_path)
    commands_run = set()
    for page in USERS_PAGES:
        names = {}
        for file, language, block in BLOCK.findall(page.read_text("utf-8")):
            if file:
                Path(file).write_text(block)
            elif language == "python":
                exec(block, names)
            elif language == "sh":
                for arguments in commands_in(block):
                    if arguments and arguments[0] in COMMANDS:
                        status, _, message = run(*arguments)
                        assert status == 0, (page.name, arguments, message)
                        commands_run.add(arguments[0])
                    elif arguments != ["--test"]:  # which is what runs this
                        assert open_window(arguments) == len(arguments)
    assert commands_run == COMMANDS.keys() - {"databases", "doctor"}


@pytest.mark.parametrize("name", ["README.md", "docs/tutorial.md"])
def test_the_first_pages_have_no_example_that_is_not_run(name):
    assert {language for _, language, _ in BLOCK.findall((ROOT / name).read_text("utf-8"))} <= {"sh", "python"}


def test_the_commands_that_need_a_readers_own_files_are_well_formed():
    text = "".join(page.read_text("utf-8") for page in USERS_PAGES)
    blocks = [block for _, language, block in BLOCK.findall(text) if language == "shell"]
    parsed = [build_parser().parse_args(own) for block in blocks for own in commands_in(block) if own]
    assert len(parsed) > 10


def test_every_option_that_is_named_exists():
    text = "".join(page.read_text("utf-8") for page in USERS_PAGES)
    named = set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))
    assert len(named) > 40
    assert named - options_of(build_parser()) - OTHER_PROGRAMS_OPTIONS == set()


@pytest.mark.parametrize("page", ALL_PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https:)([^)]+)\)", page.read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.is_file(), link
        assert not anchor or anchor in anchors_of(target), link


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\(docs/([\w-]+)\.md", (ROOT / "README.md").read_text("utf-8")))
    assert linked == set(PAGES) - {"architecture"}
