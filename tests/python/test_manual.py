"""The manual against the product."""

import re
import subprocess
import sys

from secnvm import reference
from secnvm.gem5 import declarations


def test_the_reference_page_is_current(root):
    page = (root / "docs/reference.md").read_text()
    assert page == reference.markdown(), "run scripts/reference"


def test_the_simobjects_parameters_are_current(root):
    module = (root / "src/mem/secure/gem5/SecureParameters.py").read_text()
    assert module == declarations.module(), "run scripts/reference"


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", page.read_text().lower(), re.M)
    return {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}


def test_every_link_between_pages_leads_somewhere(root):
    links = [
        (page.name, page.parent / (path or page.name), anchor)
        for page in [
            root / "README.md",
            *root.glob("docs/*.md"),
            *root.glob("results/**/*.md"),
        ]
        for path, anchor in re.findall(r"\]\(([^):# ]*)#?([\w-]*)\)", page.read_text())
    ]
    assert links
    assert [
        (source, target, anchor)
        for source, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []


def test_the_index_lists_every_page(root):
    listed = re.findall(r"\]\(([\w-]+\.md)\)", (root / "docs/README.md").read_text())
    assert {*listed, "README.md"} == {page.name for page in root.glob("docs/*.md")}


def test_the_api_pages_example_runs(root, cli):
    code = re.search(r"```python\n(.*?)```", (root / "docs/api.md").read_text(), re.S)
    printed = subprocess.check_output(
        [sys.executable, "-c", code[1]], cwd=cli.folder, env=cli.env, text=True
    )
    assert "sort.trace (trace)" in printed


def test_every_option_is_on_the_command_lines_page(root, cli):
    helps = "".join(cli.ok(name, "--help") for name in ("run", "trace", "list"))
    options = set(re.findall(r"--[a-z]+", helps)) - {"--help"}
    assert options <= set(re.findall(r"--[a-z]+", (root / "docs/cli.md").read_text()))
