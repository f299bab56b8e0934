"""Notion, HubSpot and Slack, as far as their local MCP servers use them to read."""

import ssl
import subprocess

from services.rest import Service

DANA, LEE = "U0000000001", "U0000000002"


class Notion(Service):
    def __init__(self):
        super().__init__()
        self.pages, self.texts = [], {}

    def add(self, title, edited, text=""):
        page_id = f"00000000-0000-4000-8000-{len(self.pages):012}"
        pieces = [{"plain_text": title[:3]}, {"plain_text": title[3:]}]
        self.texts[page_id] = text
        self.pages.append(
            {
                "object": "page",
                "id": page_id,
                "url": f"https://www.notion.so/{page_id.replace('-', '')}",
                "last_edited_time": edited,
                "created_by": {"object": "user", "id": "u-1"},
                "last_edited_by": {"object": "user", "id": "u-2"},
                "properties": {"Name": {"type": "title", "title": pieces}},
            }
        )

    def answer(self, method, path, parameters):
        if (method, path) == ("POST", "/v1/search"):
            assert parameters["sort"]["direction"] == "descending"
            pages = sorted(self.pages, key=lambda page: page["last_edited_time"], reverse=True)
            start = int(parameters.get("start_cursor", 0))
            more = start + 2 < len(pages)
            cursor = str(start + 2) if more else None
            return 200, {"results": pages[start:][:2], "has_more": more, "next_cursor": cursor}
        if (method, path) == ("GET", "/v1/users/u-1"):
            return 200, {"id": "u-1", "name": "Dana Roy", "person": {"email": "dana@shop.example"}}
        page_id = path.removeprefix("/v1/pages/").removesuffix("/markdown")
        if method == "GET" and page_id in self.texts:
            return 200, {"object": "page_markdown", "id": page_id, "markdown": self.texts[page_id]}
        return 404, {"object": "error", "status": 404, "code": "object_not_found"}


class HubSpot(Service):
    def __init__(self):
        super().__init__()
        self.records = {"deals": [], "contacts": [], "companies": [], "notes": []}

    def add(self, kind, modified, owner="77", **properties):
        stamp = "lastmodifieddate" if kind == "contacts" else "hs_lastmodifieddate"
        properties |= {"hubspot_owner_id": owner, stamp: str(int(modified * 1000))}
        self.records[kind].append({"id": str(len(self.records[kind])), "properties": properties})

    def answer(self, method, path, parameters):
        if path.endswith("/access-token-info"):
            return 200, {"userId": 5, "hubId": 123, "scopes": ["crm.objects.deals.read"]}
        if path == "/account-info/v3/details":
            return 200, {"portalId": 123, "uiDomain": "app-eu1.hubspot.com"}
        if path == "/crm/v3/owners/5":
            return 200, {"id": "77", "email": "dana@shop.example", "userId": 5}
        kind = path.removeprefix("/crm/v3/objects/").removesuffix("/search")
        if kind not in self.records:
            return 403, {"status": "error", "category": "MISSING_SCOPES"}
        owner, since = parameters["filterGroups"][0]["filters"]
        found = [
            record
            for record in self.records[kind]
            if record["properties"][owner["propertyName"]] == owner["value"]
            and int(record["properties"][since["propertyName"]]) >= int(since["value"])
        ]
        end = int(parameters.get("after", 0)) + parameters["limit"]
        paging = {"paging": {"next": {"after": str(end)}}} if end < len(found) else {}
        return 200, {
            "total": len(found),
            "results": found[end - parameters["limit"] : end],
        } | paging


class Slack(Service):
    """Its server cannot be given another address, but it can be given a proxy and a CA."""

    USERS = (
        {"id": DANA, "name": "dana", "real_name": "Dana Roy"},
        {"id": LEE, "name": "lee", "real_name": "Lee Chan", "profile": {"title": "Designer"}},
    )
    CHANNELS = (
        {"id": "C1", "name": "shop", "is_channel": True},
        {"id": "C2", "name": "hiring", "is_channel": True, "is_private": True},
        {"id": "D1", "name": LEE, "is_im": True, "is_private": True, "user": LEE},
    )

    def __init__(self, folder):
        super().__init__()
        self.messages, self.certificate, key = [], folder / "slack.crt", folder / "slack.key"
        make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=fake"
        names = ["-addext", "subjectAltName=DNS:slack.com,DNS:*.slack.com"]
        files = ["-keyout", key, "-out", self.certificate]
        subprocess.run([*make.split(), *names, *files], check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(self.certificate, key)

    def say(self, channel, user, ts, text, thread_ts=""):
        link = f"https://shop.slack.com/archives/{channel}/p{ts.replace('.', '')}"
        self.messages.append(
            {
                "type": "message",
                "channel": next(each for each in self.CHANNELS if each["id"] == channel),
                "user": user,
                "ts": ts,
                "text": text,
                "thread_ts": thread_ts,
                "permalink": f"{link}?thread_ts={thread_ts}" if thread_ts else link,
            }
        )

    def answer(self, method, path, parameters):
        match path.removeprefix("/api/"):
            case "auth.test":
                body = {"url": "https://shop.slack.com/", "team_id": "T1", "user_id": DANA}
            case "users.list":
                body = {"members": self.USERS}
            case "users.info":
                asked = parameters.get("users") or parameters["user"]
                body = {"users": [each for each in self.USERS if each["id"] == asked]}
            case "conversations.list":
                channels = [each | {"name_normalized": each["name"]} for each in self.CHANNELS]
                body = {"channels": channels}
            case "conversations.replies":
                thread = [each for each in self.messages if each["thread_ts"] == parameters["ts"]]
                body = {"messages": [each | {"channel": ""} for each in thread]}
            case "search.all" | "search.messages":
                body = {"messages": self._search(parameters)}
            case _:
                body = {}
        return 200, {"ok": True} | body

    def _search(self, parameters):
        terms = parameters["query"].split()
        assert any(term.startswith("after:") for term in terms)
        found = [
            each
            for each in self.messages
            if ("from:me" in terms and each["user"] == DANA)
            or ("to:me" in terms and each["user"] != DANA and each["channel"].get("is_im"))
            or (f"<@{DANA}>" in terms and f"<@{DANA}>" in each["text"])
        ]
        page, size = int(parameters.get("page", 1)), int(parameters.get("count", 20))
        pages = -(-len(found) // size)
        paging = {"total_count": len(found), "page": page, "per_page": size, "page_count": pages}
        return {"matches": found[(page - 1) * size :][:size], "pagination": paging}
