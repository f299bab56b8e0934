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
    annotate append apply approve arm assign associate attach authenticate authorize ban begin bind
    boot bump burn buy cancel checkin checkout choose clean cleanup clear click clone close collapse
    combine compact compile complete compose compress configure confirm connect consume convert
    cordon create decline decrement decr dedupe del delegate delete demote deny deploy deprecate
    dequeue destroy detach disable discard dismiss dispatch do drag drain drop duplicate edit eject
    emit empty enable encrypt enqueue enroll ensure erase escalate eval evaluate evict exec execute
    expire expunge extend fill finish fix flush follow forget forward freeze generate give grant
    halt hide ignore incr increment ingest init initiate insert install invalidate invite invoke
    join kick kill launch leave lock login logout make manage mark migrate mint mkdir modify mount
    move mutate mute mv navigate new nuke obtain open overwrite patch pause pay perform persist play
    pop populate prepend press promote provision prune publish purge push put react rebase reboot
    redeem redo refresh register reject remember remove rename renew repair replace reserve reset
    resolve respond restore resume retire retry revert revise revoke rewind rm rollback rotate rsvp
    save scale seal sell send set setup shuffle shutdown sign signup snooze sort spawn split squash
    start stop submit subscribe suppress suspend swap switch sync take terminate tick toggle touch
    trash trim truncate undo update upgrade upload upsert upvote downvote use vacuum void wipe
    withdraw write sale
    """
)

NOUN_WRITES = _words(
    """
    answer archive backup block book bookmark build call change charge claim comment commit copy
    draft dump export favorite favourite flag fork format import index label like link load log
    merge order pin place post process pull purchase rate record refund release reply report request
    review run schedule seed share ship snapshot stage star stash store tag trade train transfer
    transition trigger tweet type vote watch
    """
)
"""Verbs in `tag_list`, and nouns in `get_tag`."""

JOINERS = _words("and or then n plus also before after with")
PARTICLES = _words("in out off up as into away")

GLUED_BEFORE = _words("un re de dis auto bulk batch mass force hard soft over pre and or then")
GLUED_AFTER = _words(
    "all one many item items row rows user users file files entry key value read as to new member"
)

LANGUAGES = _words("sql cypher graphql gql sparql db database raw mysql postgres sqlite mutation")
"""A query in one of these may write."""

PRIVATE = _words("private dm dms im ims mpim mpims")
