"""Jira Server's search and issues. It refuses any JQL that it does not understand."""

import re
import time
from datetime import datetime, timedelta, timezone

from services.rest import Service

ME = {"name": "dana", "key": "U1", "displayName": "Dana Roy", "emailAddress": "dana@shop.example"}
LEE = {"name": "lee", "key": "U2", "displayName": "Lee Chan", "emailAddress": "lee@shop.example"}

_CATEGORIES = {
    "Done": {"id": 3, "key": "done", "colorName": "green", "name": "Done"},
    "Ausgeliefert": {"id": 3, "key": "done", "colorName": "green", "name": "Fertig"},
    "To Do": {"id": 2, "key": "new", "colorName": "blue-gray", "name": "To Do"},
}
_UNDER_WAY = {"id": 4, "key": "indeterminate", "colorName": "yellow", "name": "In Progress"}
_ZONE = timezone(timedelta(hours=9))
_DAY = 24 * 3600


class Issues:
    def __init__(self):
        self.issues, self.has_categories = {}, True

    def add(self, key, summary, **fields):
        usual = {"status": "To Do", "assignee": ME, "description": None, "comments": []}
        self.issues[key] = usual | {"key": key, "summary": summary}
        self.change(key, **fields)

    def change(self, key, days_ago=0, **fields):
        self.issues[key] |= fields | {"updated": time.time() - days_ago * _DAY}

    def search(self, jql):
        clauses = re.split(r"\s+AND\s+", jql.partition("ORDER BY")[0].strip())
        return [
            self.record(issue)
            for issue in reversed(self.issues.values())
            if all(_matches(clause, issue) for clause in clauses)
        ]

    def record(self, issue):
        moment = datetime.fromtimestamp(issue["updated"], _ZONE)
        stamp = f"{moment:%Y-%m-%dT%H:%M:%S}.000{moment:%z}"
        status = {"name": issue["status"]}
        if self.has_categories:
            status["statusCategory"] = _CATEGORIES.get(issue["status"], _UNDER_WAY)
        comments = [
            {"id": str(number), "author": LEE, "body": body, "created": stamp}
            for number, body in enumerate(issue["comments"])
        ]
        fields = {
            **{name: issue[name] for name in ("summary", "description", "assignee")},
            "status": status,
            "reporter": LEE,
            "project": {"key": "SHOP", "name": "Shop"},
            "updated": stamp,
            "comment": {"comments": comments, "total": len(comments)},
        }
        return {"id": issue["key"].rpartition("-")[2], "key": issue["key"], "fields": fields}


class Jira(Service, Issues):
    def __init__(self):
        Service.__init__(self)
        Issues.__init__(self)
        self.forbidden = set()

    def answer(self, method, path, parameters):
        key = path.rpartition("/")[2]
        if (method, path) == ("PUT", f"/fake/{key}"):
            self.change(key, **parameters)
            return 200, {}
        if (method, path) == ("GET", "/rest/api/2/search"):
            found = self.search(parameters["jql"])
            start, size = int(parameters.get("startAt", 0)), min(int(parameters["maxResults"]), 50)
            page = found[start : start + size]
            return 200, {"startAt": start, "maxResults": size, "total": len(found), "issues": page}
        if key in self.forbidden:
            return 403, {"errorMessages": ["You do not have the permission to see this issue."]}
        if (method, path) == ("GET", f"/rest/api/2/issue/{key}") and key in self.issues:
            return 200, self.record(self.issues[key])
        return 404, {"errorMessages": ["Issue Does Not Exist"], "errors": {}}

    def writes(self):
        return [
            request
            for request in self.requests
            if request[0] != "GET" or request[2].get("updateHistory", "").lower() == "true"
        ]


def _matches(clause, issue):
    if clause == "assignee = currentUser()":
        return issue["assignee"] == ME
    if clause == "statusCategory != Done":
        return _CATEGORIES.get(issue["status"], _UNDER_WAY)["key"] != "done"
    if days := re.fullmatch(r"updated >= -(\d+)d", clause):
        return issue["updated"] >= time.time() - int(days[1]) * _DAY
    if keys := re.fullmatch(r"key NOT IN \((.+)\)", clause):
        return issue["key"] not in keys[1].split(", ")
    raise ValueError(f"Not JQL that this fake knows: {clause}")
