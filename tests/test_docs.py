"""The docs stay true. `python -m tests.test_docs` rewrites the generated tables."""

import re
import shutil

import click
import pytest

from pilotfish.controller.profile import BUILT_IN_ROBOTS, load_profile
from pilotfish.controller.profile.schema import Section
from pilotfish.controller.profile.template import toml_value
from pilotfish.tools.cli import main
from tests.support import ROOT, SAMPLES

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PROFILE_PAGE = ROOT / "docs" / "profile.md"
KEYS_HEADING = "## Keys\n"


def key_tables(sections, path=""):
    """`sections` has that section of each built-in robot which has it."""
    rows, inner = ["| Key | Default | Range | Decided by | Meaning |", "|---|---|---|---|---|"], []
    for name, key in {n: k for each in sections.values() for n, k in each.KEYS.items()}.items():
        values = {
            robot: getattr(each, name) for robot, each in sections.items() if name in each.KEYS
        }
        only = f" Only for {', '.join(values)}." if len(values) < len(sections) else ""
        first = key.default[0] if isinstance(key.default, tuple) and key.default else key.default
        if isinstance(first, Section):
            title = f"[{path}{name}]" if first is key.default else f"[[{path}{name}]]"
            inner += ["", f"### `{title}`", "", key.comment + only, ""]
            inner += key_tables(values if first is key.default else {"": first}, f"{path}{name}.")
        else:
            bounds = f"{key.low:g} to {key.high:g}" if key.high < float("inf") else ""
            allowed = ", ".join(key.choices) or bounds
            default = f"`{toml_value(key.default)}`" if key.default != "" else "required"
            cells = f"`{name}`", default, allowed, key.decided_by.value
            rows.append(f"| {' | '.join(cells)} | {key.comment}{only} |")
    return rows + inner


def profile_page():
    introduction = PROFILE_PAGE.read_text("utf-8").partition(KEYS_HEADING)[0]
    robots = {name: load_profile(name) for name in BUILT_IN_ROBOTS}
    return "\n".join([introduction + KEYS_HEADING, *key_tables(robots), ""])


def test_the_profile_reference_is_current():
    assert PROFILE_PAGE.read_text("utf-8") == profile_page(), __doc__


def test_the_python_examples_run():
    shutil.copy(SAMPLES / "wall.pfp", ".")
    names = {}
    for code in re.findall(
        r"(?s)```python\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8")
    ):
        exec(code, names)
    assert max(abs(names["left"]), abs(names["right"])) <= 1 and "outputs" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_and_modules_that_it_names_exist(page):
    text = page.read_text("utf-8")
    folders = "firmware_bridge|controller|calibration|tools|tests"
    paths = re.findall(rf"`((?:{folders})/[a-z0-9_./-]*)`", text)
    modules = re.findall(r"\b(tests\.[a-z_.]*[a-z])", text)
    paths += [name.replace(".", "/") + ".py" for name in modules if name != "tests.benchmarks"]
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if page.name not in readme] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_have_those_flags(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]
    for line in re.findall(r"(?m)^\s*pilotfish ([a-z]+ [^#|>\n]*)", text):
        name, *words = line.split()
        if (command := main.get_command(None, name)) is None:
            continue  # A sentence that starts with the product's name.
        commands = command.commands.values() if isinstance(command, click.Group) else [command]
        flags = {flag for each in commands for option in each.params for flag in option.opts}
        used = {word.strip("[]") for word in words if re.match(r"\[?--?[a-z]", word)}
        assert used <= flags | {"--help"}, line


if __name__ == "__main__":
    PROFILE_PAGE.write_text(profile_page(), "utf-8")
