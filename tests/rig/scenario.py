"""The one story that every client plays, so that their transcripts can be compared."""

from rig.script import (
    Compact,
    Delegate,
    Edit,
    Fork,
    Mcp,
    Resume,
    Run,
    Say,
    Start,
    Todos,
    Write,
    commit,
)

# Clients send this as if the person had typed it.
INSTRUCTIONS = "House rule: keep every price in whole cents."

FILES = {
    "README.md": "# Shop\n",
    "cart.py": "def total(lines):\n    return sum(price for price, count in lines)\n",
    ".gitignore": "__pycache__/\n",
}

CHECK = """\
import sys

from cart import total

if total([(250, 2)]) != 500:
    print("wrong total")
    sys.exit(3)
print("ok")
"""

SCENES = (
    Start(
        "fix",
        "The cart total ignores quantities. Fix it on a branch. Café receipts show “2 × 250” 🧾",
        (
            Say("I will write a check first."),
            Run("git checkout -b cart-quantities"),
            Write("check_cart.py", CHECK),
            Run("python3 -B check_cart.py", exit_code=3),
            Edit("README.md", "# Store", "# Corner store", fails=True),
            Edit(
                "cart.py",
                "    return sum(price for price, count in lines)",
                "    return sum(price * count for price, count in lines)",
            ),
            Run("python3 -B check_cart.py"),
            commit("Multiply price by quantity"),
            Say("The total now counts quantities, and the fix is committed."),
        ),
    ),
    Resume(
        "fix",
        "Look up SHOP-42 and plan the work, but only do the first step.",
        (
            Mcp("tracker", "get_ticket", {"key": "SHOP-42"}),
            Todos(
                done=("Read the ticket",),
                open=("Reproduce the double coupon", "Fix the coupon check"),
            ),
            Say("Coupons apply twice. Reproducing and fixing that are still open."),
        ),
    ),
    Fork(
        "other-way",
        "fix",
        "Try another direction: describe the rule in the README.",
        (
            Edit("README.md", "# Shop", "# Shop\n\nA total is price times quantity."),
            Say("The README now describes the rule. I have not committed it."),
        ),
    ),
    Start(
        "changelog",
        "Have a subagent add a changelog.",
        (
            Delegate(
                "Create CHANGELOG.md with one entry for the cart fix.",
                (
                    Run("git log --oneline -1"),
                    Write("CHANGELOG.md", "- Totals count quantities.\n"),
                    Say("Created CHANGELOG.md with one entry."),
                ),
            ),
            Say("The changelog is written."),
        ),
    ),
    Compact("changelog", "So far: a changelog was asked for and written."),
    Resume("changelog", "Is it committed?", (Say("No, it is not committed yet."),)),
)
