"""The words that the read-only rule knows."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLAIN_READS = _words("get fetch retrieve describe inspect find")
"""Never anything but verbs, so what follows is their object."""

NOUN_READS = _words("list search read query lookup view show count")
"""Also the names of things that can be changed, as in `list_share`."""

WRITES = _words(
    """
    abandon abort accept ack acknowledge acquire activate add adjust allocate allow alter amend
    annotate append apply approve archive arm assign associate attach authenticate authorize ban
    begin bind blacklist blast blocklist book boot bump burn buy cancel capture checkin checkout
    choose claim clean cleanup clear click clone close collapse combine compact compile complete
    compose compress configure confirm connect consume convert copy cordon crawl create curate
    decline decr decrement dedup dedupe del delegate delete demote deny deploy deprecate dequeue
    destroy detach disable discard dismiss dispatch do download downvote drag drain drop dump
    duplicate edit eject emit empty enable encrypt enqueue enrich enroll ensure erase escalate eval
    evaluate evict exec execute expire export expunge extend fill finish fix flush follow forget
    forward freeze generate give grant halt hide ignore import incr increment ingest init initiate
    insert install invalidate invite invoke join kick kill launch leave like lock login logout make
    manage mark merge migrate mint mkdir modify mount move mutate mute mv navigate new nudge nuke
    obtain open overwrite patch pause pay perform persist pin ping play poke pop populate prepare
    prepend press promote provision prune publish purchase purge push put react reap rebase reboot
    recycle redeem redo refresh refund register reissue reject relay remember remind remove rename
    render renew repair replace repost reserve reset resolve respond restore resume retire retry
    retweet revert revise revoke rewind rewrite rm rollback rotate rsvp sale save scaffold scale
    seal seed sell send set setup share shift shuffle shutdown sign signup snooze sort spawn spend
    split squash stake star start stop submit subscribe supersede suppress suspend swap switch sync
    take terminate tick toggle toss touch transfer trash trigger trim truncate undo update upgrade
    upload upsert upvote use vacuum void wake watch whitelist wipe withdraw write
    """
)

NOUN_WRITES = _words(
    """
    answer backup block bookmark build call change charge check comment commit done draft favorite
    favourite flag fork format grade index label link load log order place post process pull rate
    record release reply report request review run schedule score ship snapshot stage stash store
    tag trade train transition tweet type vote
    """
)
"""Verbs in `tag_list`, and nouns in `get_tag`."""

JOINERS = _words("and or then n plus also before after with")
PARTICLES = _words("in out off up as away")
DESTINATIONS = _words("to into onto")
SEEN = _words("notification notifications receipt receipts")
"""To read one of these is to mark it."""

GLUED_BEFORE = _words("un re de dis auto bulk batch mass force hard soft over pre and or then")
GLUED_AFTER = _words(
    "all one many item items row rows user users file files entry key value read as to new member"
)

LANGUAGES = _words("sql cypher graphql gql sparql db database raw mysql postgres sqlite mutation")
"""A query in one of these may write."""

PRIVATE = _words("private dm dms im ims mpim mpims")
