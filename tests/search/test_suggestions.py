"""What is offered to an agent unasked, and when it is left in peace."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pensieve.app.views import Caller

from support import git, make_repo, write

BACKOFF = """def retry_with_backoff(action, attempts=5, ceiling=60):
    for attempt in range(attempts):
        try:
            return action()
        except (TimeoutError, ConnectionError) as problem:
            logging.warning("giving the server a rest after %s", problem)
            time.sleep(min(ceiling, random.uniform(0.5, 1.5) * 2**attempt))
    raise RuntimeError(f"the upstream server stayed silent through {attempts} attempts")
"""
RENAMED = BACKOFF.replace("retry_with_backoff", "keep_trying").replace("ceiling", "longest")
UNRELATED = """def total_of(invoice, currency, rounding):
    lines = [line for line in invoice.lines if not line.is_cancelled]
    net = sum(line.price * line.quantity for line in lines)
    tax = rounding(net * currency.vat_rate)
    logging.warning("summed the invoice %s", invoice.number)
    return Money(net + tax, currency)
"""
FILES = {
    "shop/network.py": f"import logging, random, time\n\n\n{BACKOFF}",
    "shop/cart.py": "class Basket:\n    def apply_coupon(self):\n        pass\n\n\n"
    "def paginate():\n    pass\n",
    "shop/invoice_export.py": "def export_invoices(invoices):\n    return invoices\n",
    "shop/formats.py": "class JSON:\n    pass\n\n\ndef Docker():\n    pass\n",
    **{f"shop/views/{name}.py": "def get_context():\n    pass\n" for name in "abc"},
    "tests/test_network.py": f"def test_it_gives_up():\n    pass\n\n\n{UNRELATED}",
    "README.md": "Run the tests, commit and push. Call apply_coupon.\n",
}


@pytest.fixture(scope="module")
def repo(shared_app, tmp_path_factory):
    repo = make_repo(tmp_path_factory.mktemp("code") / "shop", FILES)
    shared_app.search("first", repo)
    return repo


def places(hits):
    return [f"{hit.title}:{hit.line}" for hit in hits]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("Why does apply_coupon ignore the expiry date?", ["shop/cart.py:2"]),
        ("Make `paginate` use retry_with_backoff", ["shop/cart.py:6", "shop/network.py:4"]),
        ("Split the Basket in two", ["shop/cart.py:1"]),
        ("test_it_gives_up is flaky", ["tests/test_network.py:1"]),
        (
            "I get: the upstream server stayed silent through 5 attempts. Why?",
            ["shop/network.py:11"],
        ),
        ("look at the invoice export", ["shop/invoice_export.py:1"]),
        ('run it with -v in:prod and "see" apply_coupon', ["shop/cart.py:2"]),
        ("log\n" * 5000 + "It must be apply_coupon \udcb2", ["shop/cart.py:2"]),
        ("get_context is slow", []),
        ("tidy up shop/invoice_export.py", []),
        ("Ship it. Basket case or not, we go today", []),
        ("I restarted Docker, so please send that to me as JSON once more", []),
        ("run the tests, commit and push", []),
        ("yes", []),
        ("", []),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_a_prompt(shared_app, repo, prompt, expected):
    hits = shared_app.inner.suggestions.for_prompt(prompt, Caller("auto", str(repo)))
    assert places(hits) == expected


@pytest.mark.parametrize(
    ("path", "added", "expected"),
    [
        ("shop/mail.py", BACKOFF, ["shop/network.py:4"]),
        ("shop/mail.py", f"{UNRELATED}\n{RENAMED}".replace("\n", "\r\n"), ["shop/network.py:4"]),
        (
            "shop/mail.py",
            BACKOFF.replace(":\n", f':\n    """{UNRELATED}"""\n', 1),
            ["shop/network.py:4"],
        ),
        ("shop/network.py", BACKOFF, []),
        ("shop/mail.py", UNRELATED, []),
        ("shop/mail.py", "def get_context():\n    pass\n", []),
        ("tests/test_mail.py", BACKOFF, []),
        ("../elsewhere.py", BACKOFF, []),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_an_edit(shared_app, repo, path, added, expected):
    hits = shared_app.inner.suggestions.for_edit(str(repo / path), added, Caller("auto", str(repo)))
    assert places(hits) == expected


def test_a_worktree_is_not_told_of_its_own_file_in_another_checkout(shared_app, repo):
    git(repo, "worktree", "add", "-q", str(tree := repo.parent / "tree"))
    shared_app.search("first", tree)
    suggestions, caller = shared_app.inner.suggestions, Caller("auto", str(tree))
    assert suggestions.for_edit(str(tree / "shop/network.py"), BACKOFF, caller) == []
    assert [hit.path for hit in suggestions.for_prompt("Fix apply_coupon", caller)] == [
        str(tree / "shop/cart.py")
    ]


def test_code_that_only_another_branch_has_is_not_offered(shared_app, repo):
    git(repo, "worktree", "add", "-q", str(tree := repo.parent / "trial"))
    shared_app.search("first", write(tree, {"shop/summed_invoice.py": UNRELATED}))
    suggestions = shared_app.inner.suggestions
    for folder, count in ((tree, 1), (repo, 0)):
        caller = Caller("auto", str(folder))
        hits = suggestions.for_prompt("summed invoice", caller)
        assert sum("summed" in hit.path for hit in hits) == count
        assert len(suggestions.for_edit(str(folder / "shop/new.py"), UNRELATED, caller)) == count


def test_outside_any_repo_nothing_is_offered(shared_app, repo, tmp_path):
    caller = Caller("auto", str(tmp_path))
    assert shared_app.inner.suggestions.for_prompt("Fix apply_coupon", caller) == []


@given(st.lists(st.text() | st.sampled_from(BACKOFF.split()), max_size=30).map(" ".join))
def test_any_text_gives_at_most_three_hits(shared_app, repo, text):
    suggestions, caller = shared_app.inner.suggestions, Caller("auto", str(repo))
    assert len(suggestions.for_prompt(text, caller)) <= 3
    assert suggestions.for_edit(str(repo / "new.py"), text, caller) == []
