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
    annotate announce append apply approve archive arm arrange assign associate attach authenticate
    authorize ban begin bid bind blacklist blast blocklist book boot borrow broadcast bump burn buy
    cancel capture checkin checkout choose claim clean cleanup clear click clone close collapse
    combine compact compile complete compose compress configure confirm connect consume convert copy
    cordon crawl create curate cut decline decr decrease decrement dedup dedupe del delegate delete
    deliver demote deny deploy deposit deprecate dequeue destroy detach dial disable disband discard
    dismiss dispatch do donate download downvote drag drain drop dump duplicate edit eject emit
    empty enable encrypt enqueue enrich enroll ensure erase escalate eval evaluate evict exec
    execute expire export expunge extend fill finish fix flush follow forget forward freeze fulfil
    fulfill generate give grant halt hangup hide highlight hire ignore import incr increase
    increment indent ingest init initiate insert install invalidate invite invoke join kick kill
    launch leave lend like lock login logout make manage mark merge migrate mint mkdir moderate
    modify mount move mutate mute mv navigate new nudge nuke obtain offboard onboard open outdent
    overwrite paste patch pause pay perform persist pin ping play poke pop populate prepare prepend
    press promote provision prune publish purchase purge push put react reap rebase reboot recall
    recycle redact redeem redo refactor refresh refund register reissue reject relay relocate
    remember remind remove rename render renew repair repay replace repost reserve reset resolve
    respond restore restrict resume retire retract retry retweet revert revise revoke rewind rewrite
    rm rollback rotate rsvp sale save scaffold scale scroll seal seed sell send set setup share
    shift shorten shuffle shutdown sign signup snip snooze sort spawn spend splice split squash
    stake star start stop submit subscribe supersede suppress suspend swap switch sync take
    terminate tick toggle toss touch transfer transform trash trigger trim truncate tweak undo
    update upgrade upload upsert upvote use vacuum void wake watch whitelist wipe withdraw wrap
    write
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
GIT_FETCH = _words("git origin remote remotes upstream")
"""Beside these, `fetch` changes a repo's refs."""
SEEN = _words("notification notifications receipt receipts")
"""To read one of these is to mark it."""
KEYS = _words("token credential credentials password secret")
"""To get one of these may be to mint it, and no collection should hold one."""
POPS_UP = _words("alert dialog message modal popup toast window")
"""To show one of these is to put it on a screen."""
MARKED_AS_READ = ("all", "chat", "conversation", "email", "inbox", "mail", "message", "thread")

CONFESSIONS = _words(
    """
    acknowledge add append archive cancel create delete insert mark move overwrite publish remove
    rename replace send set submit update upload write
    """
)
"""A description that opens with one of these is a write's. `Run` and `execute` open reads too."""

GLUED_BEFORE = _words("un re de dis auto bulk batch mass force hard soft over pre and or then")
GLUED_AFTER = _words(
    "all one many item items row rows user users file files entry key value read as to new member"
)

LANGUAGES = _words("sql cypher graphql gql sparql db database raw mysql postgres sqlite mutation")
"""A query in one of these may write."""

PRIVATE = _words("private dm dms im ims mpim mpims mail mails emails gmail inbox mailbox sms")
