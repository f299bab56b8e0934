"""Words that say nothing in a query, and the short forms that programmers write for long ones."""

from collections import defaultdict

from pensieve.search.terms import stem

STOP_WORDS = frozenset(
    """a about an and are as at be been being but by can could did do does for from had has have how
    i if in into is it its me my of on onto or our should so such than that the their them then
    there these they this those to us via was we were what when where whether which while who whom
    why will with would you your""".split()
)

FILLER = frozenset(
    map(
        stem,
        """code implementation implemented logic works handled handling defined used using support
        happens done like find show""".split(),
    )
)
"""How people frame a question about code. These count, but for little."""

# Short forms that are simply the start of the word (config, auth, init) need no entry.
_SAME = """
    context ctx | configuration config cfg conf settings | message msg | request req
    response resp res reply | database db | error err | argument arg | parameter param
    directory dir folder | source src | destination dst dest | temporary tmp temp | package pkg
    command cmd | function func fn | manager mgr | service svc | transaction tx txn | index idx
    number num | string str | buffer buf | pointer ptr | length len | count cnt | value val
    format fmt | template tpl tmpl | image img | button btn | password passwd pwd | address addr
    character char | object obj | library lib | utility util helper | environment env
    connection conn | application app | document doc | variable var | reference ref | event evt
    callback cb | attribute attr | table tbl | column col | receive recv | thread thr | header hdr
    packet pkt | filesystem fs | kubernetes k8s | internationalization i18n | localization l10n
    accessibility a11y | delete remove del rm | create make new | fetch get retrieve
    asynchronous async | synchronous sync | dictionary dict | regex regexp | middleware mw
    identifier id | maximum max | minimum min | statistics stats | exception exc | network net
"""


def _groups() -> dict[str, tuple[str, ...]]:
    related: dict[str, list[str]] = defaultdict(list)
    for group in _SAME.replace("\n", "|").split("|"):
        stems = list(dict.fromkeys(map(stem, group.split())))
        for word in stems:
            related[word] += [other for other in stems if other != word]
    return {word: tuple(others) for word, others in related.items()}


SAME_MEANING = _groups()
