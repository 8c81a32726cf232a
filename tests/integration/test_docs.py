"""The manual matches the programs."""

import re

import pytest

from support import BUILD, SERVICES, flagfall
from support.programs import ROOT, environment, run

PAGES = sorted((ROOT / "docs").rglob("*.md"))
HELP_ROW = re.compile(r"^  --([\w-]+)\b.*\n(?:      (.*))?", re.MULTILINE)
# Programs, make's targets, and the names of Redis, Kubernetes, compose and HTTP.
NOT_A_SETTING = re.compile(
    r"(flagfall|test|lint|check|cluster|public|grpc|x)-.*|redis-(cli|\d)|location-gateway|webhook-id"
    r"|chromium-headless-shell|tile38-server"
)


def help_rows():
    """Each service's settings, with their meanings."""
    helps = [run(BUILD / f"bin/flagfall-{name}", "--help").stdout for name in (*SERVICES, "http")]
    return [row for text in helps for row in HELP_ROW.findall(text)]


def test_help_explains_every_setting():
    """The manual leaves that to --help."""
    rows = help_rows()
    assert len(rows) > 100 and [name for name, meaning in rows if not meaning] == []


def test_the_manual_names_only_settings_that_there_are():
    manual = "".join(page.read_text() for page in PAGES)
    flags = re.findall(r"`([a-z]\w*(?:-[a-z\d]+)+)`", manual)
    variables = re.findall(r"\bFLAGFALL_(?!NAME_FILE|TEST_|MAP\b)(\w+)", manual)
    named = {name for name in flags if not NOT_A_SETTING.fullmatch(name)}
    named |= {name.lower().replace("_", "-") for name in variables}
    care = "".join(flagfall(command, "--help").stdout for command in ("backup", "doctor"))
    named -= {name for name in named if f"--{name} " in care or name.upper().replace("-", "_") in care}
    assert "offer-window-ms" in named and named - dict(help_rows()).keys() == set()


def test_the_manual_is_short_and_sorted_by_reader():
    assert {str(page.parent.relative_to(ROOT)) for page in PAGES} == {"docs/fleet", "docs/apps", "docs/code"}
    assert len(PAGES) <= 20
    assert sum(len(page.read_text().split()) for page in PAGES) <= 28_000


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES if f"]({page.relative_to(ROOT)})" not in readme] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_links_lead_somewhere():
    pages = [*ROOT.glob("*.md"), ROOT / "examples/README.md", *PAGES]
    links = [(page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)]+)", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not leads_somewhere(page, link)] == []


@pytest.mark.long
def test_the_api_guides_ride_completes(tmp_path):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/apps/api.md").read_text(), re.DOTALL)[1]
    (tmp_path / "build").symlink_to(BUILD)
    try:
        result = run("bash", "-c", script, cwd=tmp_path, env=environment() | {"TMPDIR": str(tmp_path)})
    finally:
        for stack in tmp_path.glob("tmp.*/stack.json"):
            flagfall("down", "--dir", stack.parent)
    assert "RIDE_STATE_COMPLETED" in result.stdout, result.stderr
