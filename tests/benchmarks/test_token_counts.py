"""How the tokens before the right file are counted, and what ripgrep is made to do."""

import pytest
from grepping import searches
from tokens import Reading, cells, read

from support import need, write


def words(text):
    return len(text.split())


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        (["In /repo:\na.py:3  def f\nb.py:1  g", "unread"], Reading(True, 7, 1, is_first=True)),
        (["b.py\nold/a.py\na.pyc", "b.py\na.py"], Reading(True, 5, 2)),
        (["b.py:1:see a.py", "No hits."], Reading(False, 4, 2)),
        ([], Reading(False, 0, 0)),
    ],
)
def test_every_reply_is_paid_for_until_one_leads_a_line_with_the_file(replies, expected):
    assert read(replies, ["a.py"], words) == expected


def test_a_cheap_miss_is_no_success():
    found, missed = Reading(True, 400, 1), Reading(False, 10, 3)
    assert cells([found, missed, missed]) == "a miss|140|2.3|0%|0%|33%|33%|33%".split("|")
    assert cells([found, found, missed])[0] == "400"


def test_ripgrep_goes_from_narrow_to_wide(home):
    need("rg")
    files = {"a.py": "send_mail()\n", "m.py": "  def send_mail():\n    fail('%s has no such box')"}
    write(home, files | {"z.py": "copies\nmailed boxes\n"})

    def listed(query):
        return [each.paths().split() for each in searches(query, home, (1, 10))]

    assert listed("send_mail")[:2] == [["m.py"], ["a.py", "m.py"]]
    assert listed("ada has no such box")[0] == ["m.py"]
    assert listed("copy the mail box") == [["z.py"], ["z.py", "m.py", "a.py"]]
    assert next(searches("send_mail", home, (10,))).lines() == "m.py:1:def send_mail():"
