"""Every view of the demo. The accessibility tests and the screenshots both take this tour."""

from urllib.parse import quote

from playwright.sync_api import expect

SESSION = "15f45b83-64fe-554b-aa7c-5bf6f2b2dadc"
_BRANCH = quote("b:billing-api@bill-212-webhook-retries")
_RUN = f"/evidence/runs?run=claude-code-{SESSION}"


def _press(name):
    return lambda page: page.get_by_role("button", name=name).first.click()


def _follow(name):
    return lambda page: page.get_by_role("link", name=name).click()


def _scroll_to(text):
    return lambda page: page.get_by_text(text).scroll_into_view_if_needed()


def _to_commit(page):
    page.get_by_role("link", name="Sealed").first.click()
    page.get_by_role("dialog").get_by_role("listitem").get_by_role("link").click()


def _scan(page):
    page.get_by_role("button", name="Allow and look").click()
    page.get_by_role("heading", name="Choose what to index").wait_for()


def _to_start(page):
    _scan(page)
    page.get_by_role("link", name="Continue").click()


# Each has an address, what to do there, and a text that is then in view.
VIEWS = {
    "threads": ("/threads?view=cards", None, "Keep the cart after a page reload"),
    "cluster": ("/threads?view=cards&q=bill-212", None, "holds the branch"),
    "compact": ("/threads?view=compact&state=all", None, "Make refunds safe to repeat"),
    "quiet-states": ("/threads?view=cards&state=todo,thoughts,complete", None, "BILL-220"),
    "no-match": ("/threads?q=zebra", None, "No thread matches"),
    "details": (f"/threads?thread={SESSION}", None, "Steps left"),
    "ship": (f"/threads?ship={_BRANCH}", None, "Start shipping"),
    "discard": (f"/threads?discard={_BRANCH}", None, "Start discarding"),
    "handoff": (f"/threads?handoff={SESSION}", None, "Copy the brief"),
    "set-state": (f"/threads?set={SESSION}", None, "Automatic"),
    "preview": (f"/threads?preview={SESSION}", None, "Download"),
    "command": ("/threads?view=cards", _press("Resume session"), "Run this in a terminal"),
    "which-repo": ("/threads?view=cards&q=OPS-38", _press("Start session"), "Which repo"),
    "shortcuts": ("/threads?keys=", None, "Keyboard shortcuts"),
    "search-hints": ("/search", None, "These exact words"),
    "search": ("/search?q=webhook+backoff", None, "found"),
    "search-session": ("/search?q=thundering+herd", None, "found"),
    "search-nothing": ("/search?q=zebra+kind:", None, "Nothing found"),
    "insights": ("/insights?days=90", None, "Ask now"),
    "insights-gaps": ("/insights?repo=billing-api#gaps", _press("Show the gaps as"), "Ask now"),
    "people": ("/people", None, "Staff engineer, Billing"),
    "person": ("/people/ines-clove", None, "How you work together"),
    "merge": ("/people/ines-clove", _press("Merge with"), "ines@laptop.example.com"),
    "map": ("/map", None, "laid out by their words"),
    "map-search": ("/map?q=webhook+retry&colour=type", _press("retry.py"), "Open in editor"),
    "map-repo": ("/map?colour=author", _follow("billing-api"), "billing/ledger"),
    "sessions": ("/sessions", None, "20 of 21 sessions"),
    "reader": (f"/sessions/{SESSION}", None, "What happens today"),
    "reader-open": (f"/sessions/{SESSION}#turn-3", _press("Open every tool call"), "Turn 3"),
    "memory": ("/memory", None, "Restore a backup"),
    "memory-search": ("/memory?q=merchant", None, "Lost webhooks"),
    "memory-page": ("/memory/Webhooks", None, "Linked from"),
    "memory-edit": ("/memory/Webhooks?view=edit", None, "Discard"),
    "memory-history": ("/memory/Webhooks?view=history", None, "It is dropped."),
    "memory-graph": ("/memory?view=graph", None, "not written"),
    "memory-journal": ("/memory?view=journal", None, "Ask the accountants"),
    "memory-changes": ("/memory?view=changes", None, "File the incident"),
    "workspace-tables": ("/workspace/tables", None, "Failed webhooks"),
    "workspace-grid": ("/workspace/tables", _follow("Failed webhooks"), "INV-1042"),
    "workspace-files": ("/workspace/files", None, "The workspace has 2 files"),
    "workspace-file": ("/workspace/files?file=reports/deliveries.csv", None, "Version 1"),
    "workspace-agents": ("/workspace/agents", None, "support-bot"),
    "workspace-register": ("/workspace/tools", _press("Register a tool"), "Document URL"),
    "workspace-calls": ("/workspace/calls", None, "tables.createTable"),
    "evidence": ("/evidence", None, "Failed evidence"),
    "evidence-gap": ("/evidence", _follow("Failed evidence"), "The spool was full"),
    "evidence-call": (_RUN, _follow("Exit 1"), "FAILURES"),
    "evidence-patch": (_RUN, _follow("Patch"), "When to send a webhook again"),
    "evidence-commit": ("/evidence/commits", _to_commit, "Runs that claim it"),
    "evidence-landing": ("/evidence/landings", _follow("All attributed"), "squashed from"),
    "evidence-findings": ("/evidence/findings", None, "is not covered"),
    "evidence-thread": (f"/threads?thread={_BRANCH}", _scroll_to("No evidence"), "Sealed"),
    "general": ("/settings/general", None, "Appearance"),
    "sources": ("/settings/sources", lambda page: page.get_by_text("2 skipped").click(), ".env"),
    "file-types": ("/settings/file-types", None, ".py"),
    "models": ("/settings/models", None, "The demo downloads no model"),
    "agents": ("/settings/agents", None, "The demo changes no agent"),
    "access": ("/settings/access", None, "No app has signed in"),
    "memory-settings": ("/settings/memory", None, "Private folders"),
    "scopes": ("/settings/scopes", None, "Search in"),
    "scope": ("/settings/scopes?scope=billing", None, "All sessions of Codex"),
    "privacy": ("/settings/privacy", None, "Outbound connections"),
    "feedback": ("/settings/feedback", None, "No reports"),
    "welcome": ("/setup", None, "Welcome to Pensieve"),
    "mode": ("/setup/mode", None, "Choose a mode"),
    "allow": ("/setup/allow", None, "May Pensieve look"),
    "choose": ("/setup/allow", _scan, "Choose what to index"),
    "start": ("/setup/allow", _to_start, "Ready to start"),
    "tracker": ("/setup/tracker", None, "Asana"),
    "progress": ("/setup/progress", None, "Pensieve is ready"),
}


def show(page, name):
    address, action, text = VIEWS[name]
    page.goto("about:blank")
    page.goto(address)
    if action:
        action(page)
    expect(page.get_by_text(text).filter(visible=True).first).to_be_visible()
    expect(page.locator(".loading")).to_have_count(0)
