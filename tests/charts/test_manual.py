"""The manual's examples run as written."""

import doctest
import re

from tests.support.programs import CHECKOUT


def test_the_examples_give_what_the_page_says():
    page = (CHECKOUT / "docs/statecharts.md").read_text(encoding="utf-8")
    names, runner = {}, doctest.DocTestRunner()
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    for block in re.findall(r"```pycon\n(.*?)```", page, re.DOTALL):
        runner.run(doctest.DocTestParser().get_doctest(block, names, "statecharts", None, 0))
    assert runner.tries and not runner.failures
