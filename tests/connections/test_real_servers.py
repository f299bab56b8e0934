"""The recipes against real servers. Each scenario runs where there is only loopback."""

import time

import pytest

from pensieve.mcp_client.client import connect
from pensieve.mcp_client.records import Limits
from pensieve.sources.connections.read_only.rule import name_reads

from collect_support import DAY, Keeper, ago, people
from rig import sandbox
from services import servers
from services.jira import LEE, Jira
from services.others import HubSpot, Notion, Slack

pytestmark = pytest.mark.slow

PATIENT = Limits(start_seconds=180)


def jira(_):
    with Jira() as fake, connect(servers.atlassian(fake), limits=PATIENT) as session:
        marked = [tool.name for tool in session.tools() if not tool.read_only_hint]
        assert len(marked) > 15
        assert [name for name in marked if name_reads(name)] == []

        for number in range(100, 220):
            fake.add(f"SHOP-{number}", "Chore", status="Done", days_ago=9)
        fake.add("SHOP-1", "Free shipping", description="Over 50.", comments=["Not abroad."])
        fake.add("SHOP-2", "Old and open", days_ago=400)
        fake.add("SHOP-3", "Old and done", status="Done", days_ago=400)
        fake.add("SHOP-4", "Lee's", assignee=LEE)
        fake.add("SHOP-5", "Nobody's", assignee=None)
        fake.add("SHOP-6", "Soon secret", days_ago=9)
        (keeper := Keeper(session)).collect("SHOP-4", "SHOP-5", "SHOP-429")
        assert keeper.error is None, keeper.error
        assert len(keeper.items) == 125
        assert {
            key for key, each in keeper.tickets.items() if each.is_mine and not each.is_done
        } == {
            "SHOP-1",
            "SHOP-2",
            "SHOP-6",
        }
        assert keeper.tickets["SHOP-5"].assignee == ""
        assert keeper.skipped == ["SHOP-429 was not found, so its state is unchanged."]
        item = keeper.items["SHOP-1"]
        assert (item.url, item.place) == (f"{fake.url}/browse/SHOP-1", "Shop"), item
        assert item.text.startswith("Over 50.\n\n**Lee Chan**"), item
        assert abs(item.updated - fake.issues["SHOP-1"]["updated"]) < 2
        assert people(item) == [
            ("assignee", "U1", True),
            ("author", "U2", False),
            ("commenter", "U2", False),
        ]

        fake.change("SHOP-1", status="Ausgeliefert")
        fake.change("SHOP-2", assignee=LEE)
        fake.forbidden.add("SHOP-6")
        assert {item.id for item in keeper.collect()} == {"SHOP-1", "SHOP-2"}
        assert keeper.error is None, keeper.error
        assert keeper.tickets["SHOP-1"].is_done
        assert not keeper.tickets["SHOP-2"].is_mine

        fake.has_categories = False
        fake.change("SHOP-4", status="Closed")
        keeper.collect("SHOP-4", "SHOP-5")
        assert [keeper.tickets[key].is_done for key in ("SHOP-4", "SHOP-5")] == [True, False]

        for status, trouble in ((429, "rate_limited"), (401, "sign_in"), (500, "tool_failed")):
            fake.refusal = (
                status,
                {"errorMessages": ["Rate limit exceeded" if status == 429 else "No"]},
            )
            assert keeper.collect("SHOP-5") == []
            assert keeper.trouble == trouble, keeper.error
        return fake.writes()


def notion(_):
    with Notion() as fake, connect(servers.notion(fake), limits=PATIENT) as session:
        for days in (1, 2, 3, 50, 60, 70, 80):
            fake.add(f"Plan {days}", ago(days), f"# Written {days} days ago")
        (keeper := Keeper(session)).collect()
        assert keeper.error is None, keeper.error
        assert [(each.title, each.text) for each in keeper.items.values()] == [
            (f"Plan {days}", f"# Written {days} days ago") for days in (1, 2, 3)
        ]
        assert [each.name for each in next(iter(keeper.items.values())).people] == ["Dana Roy", ""]
        assert sum(path == "/v1/search" for _, path, _ in fake.requests) == 2
        assert keeper.collect() == []

        # This server sends its service's refusal as a success.
        fake.refusal = (429, {"object": "error", "status": 429, "code": "rate_limited"})
        keeper.collect()
        assert keeper.trouble == "rate_limited", keeper.error
        return [each for each in fake.asked() if each[:3] != "GET" and each != "POST /v1/search"]


def hubspot(_):
    with HubSpot() as fake, connect(servers.hubspot(fake), limits=PATIENT) as session:
        lately = time.time() - DAY
        for number in range(130):
            fake.add("deals", lately, dealname=f"Deal {number}", dealstage="won", amount="900")
        fake.add("deals", lately, owner="78", dealname="Lee's")
        fake.add("deals", lately - 90 * DAY, dealname="Old")
        fake.add("contacts", lately, firstname="Sam", lastname="Ode")
        fake.add("notes", lately, hs_note_body="<p>Wants &amp; needs</p><p>a discount</p>")
        (keeper := Keeper(session)).collect()
        assert keeper.error is None, keeper.error
        assert len(keeper.items) == 132
        deal = keeper.items["deals/0"]
        assert deal.url == "https://app-eu1.hubspot.com/contacts/123/record/0-3/0"
        assert (deal.status, deal.text) == ("won", "amount: 900")
        assert people(deal) == [("owner", "77", True)]
        assert keeper.items["contacts/0"].title == "Sam Ode"
        assert keeper.items["notes/0"].text == "Wants & needs\na discount"
        assert [each[:30] for each in keeper.skipped] == ["Some tickets could not be read"]
        reads = ("/search", "/access-token-info")
        return [each for each in fake.asked() if each[:3] != "GET" and not each.endswith(reads)]


def slack(folder):
    with Slack(folder) as fake, connect(servers.slack(fake), limits=PATIENT) as session:
        dana, lee = (user["id"] for user in fake.USERS)
        stamps = [f"{int(time.time()) - 5000 + step}.000100" for step in range(130)]
        fake.say("C1", lee, stamps[0], "Ship free, or not?", thread_ts=stamps[0])
        fake.say("C1", dana, stamps[1], "Yes, over 50", thread_ts=stamps[0])
        fake.say("C1", lee, stamps[2], "Agreed", thread_ts=stamps[0])
        fake.say("C2", lee, stamps[3], f"<@{dana}> can you interview Sam")
        fake.say("D1", lee, stamps[4], "Between us")
        fake.say("C1", lee, stamps[5], "Not about Dana")
        for stamp in stamps[10:]:
            fake.say("C1", dana, stamp, "Chatter")
        (keeper := Keeper(session)).collect()
        assert keeper.error is None, keeper.error
        assert len(keeper.items) == 123, len(keeper.items)
        thread = keeper.items[f"C1/{stamps[0]}"]
        assert (thread.place, thread.private) == ("#shop", False), thread
        assert thread.people[0].title == "Designer", (thread, keeper.skipped)
        assert thread.text.endswith(": Agreed"), thread
        assert people(thread)[:2] == [("author", lee, False), ("commenter", dana, True)]
        assert keeper.items[f"C2/{stamps[3]}"].private
        direct = keeper.items[f"D1/{stamps[4]}"]
        assert direct.private
        assert people(direct) == [("author", lee, False), ("recipient", dana, True)]
        reads = (
            ".test",
            ".list",
            "users.info",
            ".replies",
            "search.all",
            ".messages",
            "client.userBoot",
        )
        return [each for each in fake.asked() if not each.endswith(reads)]


@pytest.mark.parametrize("scenario", [jira, notion, hubspot, slack])
def test_a_real_server_is_read_and_its_service_sees_no_write(scenario, tmp_path):
    servers.need()
    assert sandbox.call(scenario, tmp_path) == []
