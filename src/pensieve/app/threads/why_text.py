"""An explanation of some lines as short text for agents."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pensieve.app.sessions.quoting import quoted
from pensieve.app.threads.brief import QUOTED, line
from pensieve.app.threads.why import Explanation, Span

_MOST_EDITS, _MOST_RANGES, _SAID_CHARS = 8, 12, 500


def why_text(found: Explanation) -> str:
    groups = defaultdict(list)
    for span in found.spans:
        groups[span.id, span.reason, span.commit].append(span)
    known_first = sorted(groups.values(), key=lambda spans: not spans[0].session)
    lines = [line(found.path), *(each for g in known_first[:_MOST_EDITS] for each in _group(g))]
    if len(groups) > _MOST_EDITS:
        lines.append(f"{_MOST_EDITS} of {len(groups):,} changes. Ask about fewer lines for others.")
    if not found.current:
        lines.append("Sessions are still being read.")
    return "\n".join([*lines, QUOTED])


def _group(spans: Sequence[Span]) -> Iterator[str]:
    span = spans[0]
    ranges = [f"{s.line}-{s.last_line}" if s.last_line > s.line else f"{s.line}" for s in spans]
    where = f"L{','.join(ranges[:_MOST_RANGES])}{',…' * (len(ranges) > _MOST_RANGES)}"
    if span.session and span.time:
        facts = f"{span.agent}, {span.time[:10]}, {span.confidence}"
        yield line(f"{where}: {span.id} [{facts}] > {span.title}")
    else:
        yield f"{where}: no session is known to have written this."
    said = {"Earlier request": span.request, "Prompt": span.prompt, "The agent said": span.reason}
    for label, text in said.items():
        if text:
            yield f"{label}:"
            yield from quoted(text, _SAID_CHARS)
    for commit in span.commits[:1]:
        yield line(
            f"Commit {commit.sha[:12]}, {commit.time[:10]} > {commit.author}: {commit.subject}"
        )
    if span.committed_by not in (None, span.session):
        yield line(f"Session {span.committed_by} made that commit.")
    if not span.commits:
        yield "Not committed."
    if pull := span.pull_request:
        yield line(f"Pull request #{pull.number} > {pull.url or ''} {pull.title or ''}")
    for ticket in span.tickets:
        yield line(f"Ticket {ticket.key} > {ticket.status}: {ticket.title or ''}")
