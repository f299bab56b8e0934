import pytest

from pensieve.mcp_client.complaints import complaint


@pytest.mark.parametrize(
    ("said", "trouble", "wait"),
    [
        ("HTTP 429", "rate_limited", None),
        ("failed with status=429, Retry-After: 30", "rate_limited", 30),
        ("Rate limit hit. Try again in 2 minutes.", "rate_limited", 120),
        ("ratelimited, retry in 1.5s", "rate_limited", 1.5),
        ("Too Many Requests. Retry after 500 milliseconds", "rate_limited", 0.5),
        ("Your rate limit resets in 1 hour", "rate_limited", 3600),
        ("429, retry after 2027-01-05T10:00:00Z", "rate_limited", None),
        ("429, retry after 999999 hours", "rate_limited", 86_400),
        ("slack rate limit exceeded, retry after 2m0s", "rate_limited", 120),
        ("401 Client Error", "sign_in", None),
        ("Authentication failed for Jira", "sign_in", None),
        ('{"ok": false, "error": "token_revoked"}', "sign_in", None),
        ("ENG-429 and #401 are not at /issues/429?page=401", "tool_failed", None),
    ],
)
def test_what_a_tools_words_mean(said, trouble, wait):
    error = complaint(said, "shown")
    assert (error.trouble, error.retry_after, str(error)) == (trouble, wait, "shown")
