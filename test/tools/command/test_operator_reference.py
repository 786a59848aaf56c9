"""docs/operators.md is what the operators' declarations say."""

import re
from pathlib import Path

from programs import cleat

PAGE = Path(__file__).parents[3] / "docs/operators.md"


def test_the_page_is_current() -> None:
    assert PAGE.read_text() == cleat("ops --markdown"), (
        "docs/operators.md is stale. Regenerate it: build/cleat ops --markdown > docs/operators.md"
    )


def test_every_operator_has_a_section_with_its_types_and_workspace() -> None:
    page = cleat("ops --markdown")
    names = re.findall(r"^  (\w+)  ", cleat("ops"), re.MULTILINE)
    assert re.findall(r"^## (.+)", page, re.MULTILINE) == names
    for name in names:
        section = cleat(f"ops {name} --markdown")
        assert section in page
        assert "**Types:**" in section, name
        assert "**Workspace:**" in section, name


def test_no_text_breaks_a_table() -> None:
    tables = re.findall(r"(?:^\|.*\n)+", cleat("ops --markdown"), re.MULTILINE)
    assert tables
    for table in tables:
        assert len({row.replace(r"\|", "").count("|") for row in table.splitlines()}) == 1, table
