"""Runs the `pycon` blocks of the manual."""

import doctest
import re


def test_examples(root):
    page = root / "docs/python.md"
    # A fence is blanked, so that it ends an example's output and the line numbers stay right.
    text = re.sub(r"^```.*$", "", page.read_text(), flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert result.attempted > 20 and result.failed == 0
