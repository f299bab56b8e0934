"""Tables of queries and what they must find, in one small repo."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import make_repo

FILLER = "".join(f"def step_{n}(value):\n    return value + {n}\n\n" for n in range(120))
FILES = {
    "shop/cart.py": FILLER
    + "class ShoppingCart:\n    def apply_coupon_code(self, code):\n        pass\n",
    "shop/views.py": "from shop.cart import ShoppingCart\n"
    + "ShoppingCart().apply_coupon_code(c)\n" * 9,
    "shop/config.py": "def load():\n    return {}\n",
    "shop/retry.py": "# Back off when the rate\n# limit is hit.\ndef pause():\n"
    "    'the Rate  Limit'\n",
    "shop/limits.py": "limit = rate = retries = 1  # rate limiting draft\n",
    "shop/store.go": (
        "func save() error {\n"
        '\treturn fmt.Errorf("cannot write %q to the store: %w", key, err)\n}\n'
        'func mode() error {\n\treturn fmt.Errorf("unknown output mode %q", name)\n}\n'
    ),
    "shop/disk.go": "// The disk is full: permission denied, cannot write. "
    "Store orders in /var/orders.\n",
    "shop/cli.py": 'parser.add_argument("--dry-run")\n'
    'help = "pass -n to only print the plan"\nf = lambda: a => b\n',
    "shop/billing/invoice_export/writer.py": "def write_rows(rows):\n    pass\n",
    "shop/billing/tax.py": "import math\n\ndef rate():\n    return 1 / 0\n",
    "shop/legal/tax.py": "TAX = 1\n",
    "tests/test_cart.py": (
        "def test_shopping_cart_coupon():\n    ShoppingCart().apply_coupon_code('coupon')\n"
        "    assert error == 'cannot write \"orders\" to the store: permission denied'\n"
    ),
    "docs/coupons.md": "# Coupon codes\n\n"
    "A coupon code applies to the shopping cart. Old notes, a draft.\n",
    "db/format.h": "// Uses kMaxLevels.\nstatic const int kMaxLevels = 7;\n",
    "db/levels.cc": "int MaxLevels() {\n  return k + seen;\n}\n",
    "docs/faq.md": "Try asking: where is the coupon code applied\n",
    "docs/zh.md": "连接池在超时之后会自动重试请求。\n",
    "docs/ja.md": "データベースの接続を再試行します。\n",
    "docs/ko.md": "데이터베이스에서 주문을 삭제합니다.\n",
    "docs/fr.txt": "Le résumé des données.\n",
    "assets/Quarterly Report.pdf": b"%PDF-1.4 \0 hiddenword",
}


@pytest.fixture(scope="module")
def search(shared_app, tmp_path_factory):
    repo = make_repo(tmp_path_factory.mktemp("code") / "webshop", FILES)
    return lambda query, **options: shared_app.search(query, repo, **options)


@pytest.mark.parametrize(
    ("query", "title", "line"),
    [
        ("ShoppingCart", "shop/cart.py", 361),
        ("shopping_cart", "shop/cart.py", 361),
        ("class ShoppingCart", "shop/cart.py", 361),
        ("ShoppingCart.apply_coupon_code()", "shop/cart.py", 362),
        ("applyCoupon to the basket", "shop/cart.py", 362),
        ("where is the coupon code applied", "shop/cart.py", 362),
        ("tests for ShoppingCart", "tests/test_cart.py", None),
        ("coupon docs", "docs/coupons.md", 1),
        ("configuration", "shop/config.py", 1),
        ('cannot write "orders" to the store: permission denied', "shop/store.go", 2),
        ('2026/01/02 E cannot write "/var/orders" to the store: disk is full', "shop/store.go", 2),
        ('unknown output mode "coupon"', "shop/store.go", 5),
        ("pass -n to only print the plan", "shop/cli.py", 2),
        ("--dry-run", "shop/cli.py", 1),
        ("-n", "shop/cli.py", 2),
        ("\x1b[31munknown output mode x\x1b[0m", "shop/store.go", 5),
        ("kMaxLevels", "db/format.h", 2),
        ("Quarterly Report.pdf", "assets/Quarterly Report.pdf", 1),
        (
            'File "/srv/shop/config.py", line 2\nFile "/lib/site-packages/x/cli.py", line 1',
            "shop/config.py",
            2,
        ),
        ("=>", "shop/cli.py", 3),
        ("return 1 / 0", "shop/billing/tax.py", 4),
        ("legal/tax.py", "shop/legal/tax.py", 1),
        ("shop\\billing\\tax.py:3", "shop/billing/tax.py", 3),
        (
            'Traceback (most recent call last):\n  File "/srv/app/shop/views.py", line 2, in show\n'
            "    ShoppingCart().apply_coupon_code(c)\n"
            '  File "/srv/app/shop/billing/tax.py", line 4, in rate\n'
            "    return 1 / 0\nZeroDivisionError: division by zero",
            "shop/billing/tax.py",
            4,
        ),
        ("panic: boom\n\t/go/shop/store.go:5 +0x1d\n\t/go/shop/disk.go:1 +0x2", "shop/store.go", 5),
        ("超时", "docs/zh.md", 1),
        ("自动重试", "docs/zh.md", 1),
        ("池", "docs/zh.md", 1),
        ("再試行", "docs/ja.md", 1),
        ("주문", "docs/ko.md", 1),
        ("resume donnees", "docs/fr.txt", 1),
        ("quarterly report", "assets/Quarterly Report.pdf", 1),
        ("invoice export", "shop/billing/invoice_export/", 0),
        ("kind:folder write rows", "shop/billing/invoice_export/", 0),
        ("kind:repo coupon", "webshop", 0),
    ],
)
def test_first_hit(search, query, title, line):
    first = search(query).hits[0]
    assert (first.title, first.line) == (title, line or first.line)


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ('"rate limit"', "shop/retry.py"),
        ('"RATE LIMIT" retries', "shop/retry.py"),
        ('"shoppingcart" kind:code', "shop/cart.py shop/views.py tests/test_cart.py"),
        ('"limit rate"', ""),
        ('"会自动"', "docs/zh.md"),
        ("limit -draft", "shop/retry.py"),
        ('coupon -"old notes" -in:shop/v', "shop/cart.py tests/test_cart.py docs/faq.md"),
        ("coupon kind:doc", "docs/coupons.md docs/faq.md"),
        ("ext:go", "shop/store.go shop/disk.go"),
        ("ext:pdf,txt", "docs/fr.txt assets/Quarterly_Report.pdf"),
        ("in:BILLING", "shop/billing/tax.py shop/billing/invoice_export/writer.py"),
        ("in:webshop/tests", "tests/test_cart.py"),
        ("in:webshop tax -in:legal", "shop/billing/tax.py"),
        ("in:(.*", ""),
        ("kind:repo", "webshop"),
        ("kind:folder in:billing", "webshop shop/ shop/billing/ shop/billing/invoice_export/"),
        ("hiddenword", ""),
        *(
            (f"coupon kind:{kind}", "")
            for kind in ("session", "page", "ticket", "message", "table")
        ),
        *((query, "") for query in ("by:sam coupon", "person:sam", "project:shop coupon")),
    ],
)
def test_all_hits(search, query, titles):
    assert {hit.title.replace(" ", "_") for hit in search(query).hits} == set(titles.split())


def test_a_phrase_hit_points_at_the_phrase(search):
    assert search('"rate limit" back off').hits[0].line == 4


def test_quotes_that_match_nothing_are_retried_as_text(search):
    results = search('coupon "no such words"')
    assert results.hits
    assert "plain text" in results.notes[0]


def test_highlights_mark_the_matching_parts(search):
    hit = search("apply code kind:code in:shop/cart").hits[0]
    assert [hit.snippet[start:end] for start, end in hit.highlights] == ["apply", "code", "code"]


ATOMS = st.sampled_from(
    [
        '"',
        "-",
        " ",
        "\n",
        ":",
        "/",
        "\\",
        ".",
        "(",
        "*",
        "_",
        "\0",
        "\ud800",
        "cart",
        "tax.py",
        "池",
        "0",
        "é",
        "in:",
        "kind:folder ",
        "ext:",
        "since:3d ",
        "until:0001-01-01 ",
        "since:9999y ",
        "by:",
        "x" * 300,
    ]
)


@given(
    st.lists(ATOMS | st.text(max_size=3), min_size=1, max_size=10).map("".join).filter(str.strip)
)
def test_no_query_is_an_error(search, query):
    for hit in search(query).hits:
        assert all(0 <= start < end <= len(hit.snippet) for start, end in hit.highlights)
