"""A repo's overview, with its topics and who wrote them."""

from dataclasses import replace

from pensieve.app.finder import Finder
from pensieve.app.map.topics import Topics
from pensieve.app.overview import Overview, TopicInBrief, overview
from pensieve.app.people.knowledge import Knowledge
from pensieve.app.views import Caller
from pensieve.core.paths import relative

_MOST_TOPICS, _FILES_SHOWN, _FILES_BLAMED, _MOST_AUTHORS = 10, 3, 8, 3
_FEWEST_FILES = 8
"""With fewer, the list of files says all that topics would."""
_TOPIC_SECONDS, _BLAME_SECONDS = 8, 3


def orientation(
    finder: Finder, topics: Topics, knowledge: Knowledge, caller: Caller, repo: str | None
) -> Overview:
    found = overview(finder, caller, repo)
    if found.files < _FEWEST_FILES:
        return found
    listed = [each for each in topics.of(caller, found.root, _TOPIC_SECONDS) if each.files]
    # The most typical files come first, and stand for the rest.
    samples = [each.files[:_FILES_BLAMED] for each in listed[:_MOST_TOPICS]]
    authors = knowledge.authors_of(found.root, samples, _BLAME_SECONDS)
    briefs = [
        TopicInBrief(
            topic.label,
            len(topic.files),
            [relative(path, found.root) or path for path in topic.files[:_FILES_SHOWN]],
            people[:_MOST_AUTHORS],
        )
        for topic, people in zip(listed, authors, strict=False)
    ]
    return replace(found, topics=briefs, is_finding_topics=not briefs and topics.status().busy)
