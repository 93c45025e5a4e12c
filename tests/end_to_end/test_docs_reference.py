"""The manual's links lead somewhere, and its reference names all that the product has."""

import re
from typing import is_typeddict

import pytest

import toolwatch
from tests.support.manual import PAGES, ROOT, prose, text
from toolwatch import StreamEventType, cli
from toolwatch.protocol import payloads
from toolwatch.sources.proxy.entrance import PROVIDERS

COMMANDS = ("run", "demo", "view", "summary", "runs", "diff")
PRAISONAI_ONLY = {"request_start", "headers_received", "first_token", "last_token", "stream_unavailable", "retry"}
PRAISONAI_ONLY |= {"model_fallback", "correlation_id", "step_id", "tool_call_id"}
NEVER_RECORDED = {"unprobed", "relayed"}


def links(page):
    """Each local link's file and anchor."""
    targets = [target for target in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in target]
    parts = (target.partition("#") for target in targets)
    return [(((ROOT / page).parent / path).resolve() if path else ROOT / page, anchor) for path, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def names_in_code(*pages):
    spans = (span for page in pages for span in re.findall(r"`([^`]+)`", prose(page)))
    return {name for span in spans for name in re.findall(r"[\w-]+", span)}


def options_in_help(command, capsys):
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    return set(re.findall(r"^  (--?[\w-]+)", capsys.readouterr().out, re.M)) - {"-h"}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in links(page):
        assert path.is_file(), path
        assert not anchor or anchor in anchors(path), f"{path}#{anchor}"


def test_the_readme_links_every_page():
    assert {ROOT / page for page in PAGES[1:]} <= {path for path, _ in links("README.md")}


def test_every_picture_is_shown():
    pictures = {*ROOT.glob("screenshots/*.svg"), *ROOT.glob("screenshots/*.png")}
    assert pictures <= {path for page in PAGES for path, _ in links(page)}


def test_the_options_are_those_of_the_help(capsys):
    options = {option for command in COMMANDS for option in options_in_help(command, capsys)} | {"--version"}
    documented = {name for name in names_in_code("docs/reference/commands.md") if re.match(r"--?\w", name)}
    assert documented == options


def test_every_event_type_and_field_is_documented():
    fields = {field for kind in vars(payloads).values() if is_typeddict(kind) for field in kind.__annotations__}
    names = {kind.value for kind in StreamEventType} | fields
    assert names - PRAISONAI_ONLY - NEVER_RECORDED - names_in_code("docs/reference/recording.md") == set()


def test_every_public_name_is_documented():
    assert set(toolwatch.__all__) <= names_in_code("docs/reference/python.md", "docs/reference/agent.md")


def test_every_address_of_the_proxy_is_documented():
    page = text("docs/reference/proxy.md")
    assert all(f"`{variable}`" in page and f"`{address}`" in page for variable, address in PROVIDERS.items())


def test_the_files_that_the_development_page_names_exist():
    named = re.findall(r"`([a-z_]+/[a-z_/0-9]*\.(?:py|jsonl))`", prose("docs/development.md"))
    missing = [name for name in named if not any((ROOT / folder / name).exists() for folder in ("", "tui/toolwatch"))]
    assert missing == ["tui/toolwatch/probe/adapters/acme.py"]  # The example's.
