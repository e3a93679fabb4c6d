import importlib
import re
from pathlib import Path

import pytest

from scripts.make_reference import pages

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("resources/*/*.md")]
PYTHON_PAGE = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples, names = re.findall(r"```python\n(.*?)```", PYTHON_PAGE, re.DOTALL), {}
    for example in examples:
        exec(example, names)
    assert len(examples) >= 3 and (tmp_path / "platform.npz").exists()


def test_every_promised_name_exists():
    rows = re.findall(r"^\| `([\w.]+)` \| (.*) \|$", PYTHON_PAGE, re.MULTILINE)
    assert len(rows) > 25
    for module, names in rows:
        assert set(re.findall(r"`(\w+)`", names)) <= set(
            dir(importlib.import_module(f"parc_lib.{module}"))
        )


def test_the_reference_says_what_is_declared():
    stale = [file.name for file, text in pages().items() if file.read_text("utf-8") != text]
    assert not stale, "run `make reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
