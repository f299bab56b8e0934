"""Prose, code, test output and ids, with the word frequencies of real text."""

import base64
import functools
import random

_GRAMMAR = """the to a is and of in it that for this with not on we so as but when if be from are
by an now should before after only each can does has then all no which into than because still
will was there one two same also where more first every instead already without both""".split()
_TRADE = """file test value error return function call check change run line name type list data
case result config path request update read write field user code key module state default string
server client response method option table query message event input output version build cache
index format number object order time item record empty missing fix add remove handle parse load
save create delete start stop open close send fail pass set get use keep move find look need work
count size limit batch token header body status schema column row queue worker thread lock retry
timeout buffer stream socket route handler service model view template import export branch merge
release package script flag log trace metric filter sort page offset cursor range date zone amount
price total account profile role permission policy rule task job step stage target source entry
node graph tree parent child loop condition argument parameter variable constant exception warning
fixture mock assertion coverage migration transaction connection pool backend frontend wrapper
callback promise payload encoding boundary invalid stale duplicate optional required expected actual
current previous next local remote public private shared nested slow fast large small simple safe
broken correct wrong valid unused explicit atomic pending failing reading writing loading parsing
running checked changed added removed updated returns calls uses needs keeps takes makes""".split()
AREAS = """invoice refund coupon shipment warehouse catalog checkout payroll ledger booking calendar
reminder newsletter avatar gallery playlist podcast subtitle forecast sensor thermostat firmware
telemetry audit tenant license quota billing loyalty voucher auction courier itinerary passport
recipe pantry clinic vaccine tuition syllabus survey ballot mortgage dividend portfolio currency
customs freight parcel roster timesheet glossary bookmark comment inbox contact signup password
sitemap banner""".split()
PARTS = """exporter importer scheduler parser validator renderer uploader downloader indexer crawler
formatter resolver dispatcher listener poller mailer notifier gateway proxy adapter serializer
encoder decoder tokenizer compiler linter bundler installer updater migrator archiver compressor
sampler profiler tracker counter calculator converter generator matcher ranker splitter merger
cleaner watcher loader builder planner dashboard widget dialog sidebar wizard webhook endpoint
daemon pipeline report preview digest""".split()
_ONSETS = "b c d f g h j k l m n p r s t v w z br cl cr dr fl gr pl pr sh sp st th tr".split()
_VOWELS = "a e i o u a e i o ea ou ai".split()
_ENDINGS = ["", "", "", *"n r l t m x nd st ck er ing ed s ion al or ent".split()]
_VOCABULARY_SIZE = 60_000
_ERRORS = "ValueError KeyError TypeError AssertionError TimeoutError RuntimeError".split()
_STATEMENTS = (
    "    {0}_{1} = {2}.{3}({4}, {n})",
    "    {0} = {1}_{2}({3}, {4}=True)",
    "    if {0}.{1} > {n}: return {2}",
    '    {0}["{1}"] = self._{2}_{3}',
    "    {0} = [{1}.{2} for {1} in {3}]",
    '    log.debug("{0} {1} {2}: %s", {3})',
    "    assert {0}_{1} is not None",
    "    {0} += len({1}.{2}) * {n}",
)


def _coined(rng: random.Random, syllables: int) -> str:
    stem = "".join(rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(syllables))
    return stem + rng.choice(_ENDINGS)


@functools.cache
def vocabulary() -> list[str]:
    """The commonest first. A language does not depend on the seed."""
    rng = random.Random(0)
    words = dict.fromkeys(_GRAMMAR + _TRADE)
    topical = AREAS + PARTS
    while len(words) < _VOCABULARY_SIZE:
        kind = rng.random()
        if topical and kind < 0.1:
            word = topical.pop(rng.randrange(len(topical)))
        elif kind < 0.75:
            word = _coined(rng, rng.choice((1, 2, 2, 3)))
        elif kind < 0.9:
            word = f"{rng.choice(_TRADE)}_{rng.choice(_TRADE)}"
        else:
            word = rng.choice(_TRADE) + rng.choice(_TRADE).title()
        words[word] = None
    return list(words)


@functools.cache
def _urn(skipping: int) -> list[str]:
    """Each word as often as Zipf's law has it, so that a draw takes constant time."""
    ranked = enumerate(vocabulary(), 2)
    return [w for rank, w in ranked if rank >= skipping + 2 for _ in range(120_000 // rank)]


class Text(random.Random):
    def words(self, count: int) -> str:
        return " ".join(self.choices(_urn(0), k=count))

    def names(self, count: int) -> list[str]:
        return self.choices(_urn(len(_GRAMMAR)), k=count)

    def rare_word(self) -> str:
        """Longer than any in the vocabulary."""
        return _coined(self, 5)

    def sentence(self) -> str:
        words = self.words(self.randrange(5, 18))
        if self.random() < 0.2:
            words += " in `{}_{}`".format(*self.names(2))
        return f"{words[0].upper()}{words[1:]}."

    def prose(self, typical_sentences: float) -> str:
        count = 1 + int(self.expovariate(1) * (typical_sentences - 0.5))
        return " ".join(self.sentence() for _ in range(count))

    def statement(self) -> str:
        if self.random() < 0.12:
            return f"    # {self.sentence()}"
        return self.choice(_STATEMENTS).format(*self.names(5), n=self.getrandbits(8))

    def module(self) -> list[str]:
        lines = [f'"""{self.sentence()}"""', "", "from {} import {}".format(*self.names(2))]
        for _ in range(1 + int(self.expovariate(0.6))):
            lines += ["", "", "def {}_{}({}, {}=None):".format(*self.names(4))]
            lines += [self.statement() for _ in range(self.randrange(2, 8))]
            lines.append("    return {}".format(*self.names(1)))
        return lines

    def test_output(self, file: str, *, fails: bool) -> str:
        count = self.randrange(1, 9)
        lines = [f"collected {count + fails} items", ""]
        lines += ["{}::test_{}_{} PASSED".format(file, *self.names(2)) for _ in range(count)]
        if fails:
            name, error = "test_{}_{}".format(*self.names(2)), self.choice(_ERRORS)
            lines += [f" {name} ".center(60, "_"), self.statement(), f">{self.statement()}"]
            lines += [f"E   {error}: {self.words(6)}", f"{file}:{self.randrange(9, 200)}: {error}"]
            lines.append(f"FAILED {file}::{name}")
        lines.append(f"{'1 failed, ' * fails}{count} passed in {self.random() * 9:.2f}s")
        return "\n".join(lines)

    def hex(self, digits: int) -> str:
        return f"{self.getrandbits(digits * 4):0{digits}x}"

    def token(self, length: int) -> str:
        return base64.b64encode(self.randbytes(length), b"xZ")[:length].decode()

    def uuid(self) -> str:
        h = self.hex(30)
        return f"{h[:8]}-{h[8:12]}-4{h[12:15]}-a{h[15:18]}-{h[18:]}"

    def uuid7(self, time: float) -> str:
        stamp, h = f"{int(time * 1000):012x}", self.hex(18)
        return f"{stamp[:8]}-{stamp[8:]}-7{h[:3]}-9{h[3:6]}-{h[6:]}"


@functools.cache
def boilerplate(name: str, sentences: int) -> str:
    """Stands in for a client's own instructions, which are the same in every session."""
    text = Text(name)
    return " ".join(text.sentence() for _ in range(sentences))
