import pytest
from playwright.sync_api import expect

from browser import faults
from workshop import Shop

pytestmark = pytest.mark.slow

CART = "def cart_total(lines):\n    return sum(line.price * line.count for line in lines)\n"
TAX = "\n\ndef tax(amount, region):\n    return round(amount * RATES[region])\n"
BY_HAND = "\n\nMINIMUM_ORDER = settings.minimum_order\n"


def test_the_gutter_leads_from_a_line_to_its_turn(visit, cli, home):
    shop = Shop(home)
    first = shop.session("Add a <b>total</b> to the cart, so that the receipt can show it")
    first.chat.reply("Counts were ignored before, so I multiply by them.")
    first.write("cart.py", CART).commit("Total the cart (#4)").end()
    second = shop.session("Orders from the EU need tax").write("cart.py", CART + TAX).end()
    (shop.root / "cart.py").write_text(CART + TAX + BY_HAND)
    cli.run("repo", "index", shop.root)
    cli.run("setup", "threads")
    cli.run("sync")

    page = visit.sign_in(cli.client().sign_in_link()["link"])
    page.goto("/threads?search=cart_total+ext:py")
    note = page.get_by_role("complementary", name="Why these lines are here")
    expect(note).to_contain_text("Add a <b>total</b> to the cart")
    expect(note).to_contain_text("so I multiply by them")
    expect(note).to_contain_text(f"{first.sha[:10]} Total the cart")
    marked = page.locator(".line:has(button.why-mark)")
    assert marked.evaluate_all("all => all.map(each => each.dataset.number)") == list("1256")
    assert faults(page) == []

    page.get_by_role("button", name="Lines 5–6: Orders from the EU need tax").press("Enter")
    expect(note).to_contain_text("None yet")
    note.get_by_role("link", name="Orders from the EU need tax").click()
    page.wait_for_url(f"**/sessions/{second.id}*")
    expect(page.get_by_role("region", name="Preview")).to_have_count(0)
