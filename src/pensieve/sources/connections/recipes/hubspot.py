"""The CRM records that the user owns, through HubSpot's hosted server or its local one."""

from collections.abc import Sequence

from pensieve.sources.connections.reading.recipe import Call, Feed, Paging, Recipe, Row, Shape
from pensieve.sources.connections.reading.values import as_text, from_html, from_json, pick

_PROPERTIES = {
    "deals": "dealname dealstage description amount closedate",
    "tickets": "subject hs_pipeline_stage content hs_ticket_priority",
    "companies": "name description domain",
    "contacts": "firstname lastname email jobtitle company",
    "notes": "hs_note_body",
}
_TYPE_IDS = {"contacts": "0-1", "companies": "0-2", "deals": "0-3", "tickets": "0-5"}
_FACTS = "amount closedate hs_ticket_priority domain email jobtitle company".split()


def _derive(row: Row) -> Row:
    fields, kind = row["properties"], as_text(pick("given.objectType", row))
    body = from_html(as_text(pick("description || content || hs_note_body", fields)))
    name = as_text(pick("dealname || subject || name || [firstname, lastname]", fields))
    facts = [f"{fact}: {fields[fact]}" for fact in _FACTS if fields.get(fact)]
    host = pick("given.user.host", row) or "app.hubspot.com"
    hub, type_id = pick("given.user.hub", row), _TYPE_IDS.get(kind)
    link = f"https://{host}/contacts/{hub}/record/{type_id}/{row.get('id')}"
    return {
        "title": name or as_text(fields.get("email")) or body.partition("\n")[0],
        "text": [body, "\n".join(facts)],
        "link": row.get("url") or (link if hub and type_id else ""),
    }


def _user(text: str) -> Row:
    """The local server sends three labelled pieces of JSON, and the hosted one a single piece."""
    labels = ("- Token Info:", "- OwnerInfo:", "- AccountInfo:")
    if labels[0] not in text:
        found = "{id: ownerId || userInformation.ownerId, hub: hubId || accountId, host: uiDomain}"
        user: Row = pick(found, from_json(text))
    else:
        pieces = [from_json(text.partition(label)[2].partition("\n- ")[0]) for label in labels]
        user = pick("{id: [1].id, hub: [0].hubId, host: [2].uiDomain}", pieces)
    if not user["id"]:
        return {"error": "HubSpot names no owner for this token: it needs crm.objects.owners.read"}
    return user


_RECORD = Shape(
    "page",
    id="id && [given.objectType, id]",
    title="title",
    text="text",
    url="link",
    updated="updatedAt || properties.hs_lastmodifieddate || properties.lastmodifieddate",
    status="properties.dealstage || properties.hs_pipeline_stage",
    place="given.objectType",
    people={"owner": "{id: properties.hubspot_owner_id}"},
    derive=_derive,
)


def _feeds(tool: str) -> Sequence[Feed]:
    def feed(kind: str) -> Feed:
        modified = "lastmodifieddate" if kind == "contacts" else "hs_lastmodifieddate"
        filters = [
            {"propertyName": "hubspot_owner_id", "operator": "EQ", "value": "{my_id}"},
            {"propertyName": modified, "operator": "GTE", "value": "{start_milliseconds}"},
        ]
        call = Call(
            tool,
            {
                "objectType": kind,
                "filterGroups": [{"filters": filters}],
                "properties": [*_PROPERTIES[kind].split(), "hubspot_owner_id", modified],
                "limit?": "{size}",
                "after?": "{cursor}",
                "offset?": "{offset}",
            },
            rows="results",
            paging=Paging(cursor="paging.next.after", total="total", by_count=True),
            # A token is often allowed only some kinds.
            adds=kind if kind != "deals" else "",
        )
        return Feed(call, _RECORD, variables={"objectType": kind})

    return [feed(kind) for kind in _PROPERTIES]


HOSTED = Recipe(
    "hubspot-hosted",
    "hubspot",
    hosts=["mcp.hubspot.com"],
    marks=frozenset({"search_crm_objects", "get_crm_objects"}),
    lookups={"user": Call("get_user_details", decode=_user)},
    me="user.id",
    feeds=_feeds("search_crm_objects"),
    seen_only=[Feed(Call("get_crm_objects", rows="not_null(results, objects)"), _RECORD)],
)

LOCAL = Recipe(
    "hubspot-local",
    "hubspot",
    marks=frozenset({"hubspot-search-objects", "hubspot-get-user-details"}),
    lookups={"user": Call("hubspot-get-user-details", decode=_user)},
    me="user.id",
    feeds=_feeds("hubspot-search-objects"),
    seen_only=[
        Feed(Call("hubspot-batch-read-objects|hubspot-list-objects", rows="results"), _RECORD)
    ],
)
