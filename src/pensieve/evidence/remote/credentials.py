"""What a client shows to get a workload token."""

from collections.abc import Mapping
from urllib.parse import urlencode

import msgspec

from pensieve.core.errors import UnauthorizedError, UnreachableError
from pensieve.evidence.remote.finding import TOKEN, Place, is_confidential, read_text
from pensieve.evidence.remote.line import Line

_GITHUB_URL, _GITHUB_TOKEN = "ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"


class _Minted(msgspec.Struct):
    value: str


def credential_for(place: Place, environment: Mapping[str, str], line: Line) -> str:
    if place.token:
        return place.token
    if place.token_file:
        return read_text(place.token_file, "The token's file")
    url, token = environment.get(_GITHUB_URL), environment.get(_GITHUB_TOKEN)
    if url and token and place.url:
        return _from_github(url, token, place.url, line)
    advice = (
        "Give the job `permissions: id-token: write`"
        if environment.get("GITHUB_ACTIONS")
        else f"Set {TOKEN} to what `pensieve evidence enrol create` printed there"
    )
    raise UnauthorizedError(f"There is no token for {place.url}. {advice}.")


def _from_github(url: str, token: str, audience: str, line: Line) -> str:
    """The audience is the sink's origin, so one sink cannot pass the token on to another."""
    if not is_confidential(url):
        raise UnauthorizedError(f"{_GITHUB_URL} is not an https:// address.")
    asked = f"{url}{'&' if '?' in url else '?'}{urlencode({'audience': audience})}"
    answer = line.send("GET", asked, headers={"Authorization": f"Bearer {token}"})
    try:
        return msgspec.json.decode(answer.content, type=_Minted).value
    except ValueError:
        message = f"GitHub gave this job no OIDC token (HTTP {answer.status})."
        raise UnreachableError(message) from None
