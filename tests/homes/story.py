"""Makes up the work of one session, and tells it to a writer."""

from collections.abc import Callable

from homes import steps
from homes.repos import FOLDERS, content_of
from homes.subjects import Subject
from homes.writers.base import Writer

_FOLLOW_UPS = (
    "Now also handle {}.",
    "That is not quite right: {}.",
    "Add a test for {}.",
    "Why does {}?",
    "Looks good. Next, {}.",
)
_VERBS = ("Fix", "Guard", "Simplify", "Test", "Rework", "Speed up")
_MOST_FILES = 400
_CONTEXT_AT_START, _CONTEXT_WINDOW = 12_000, 160_000


class Story:
    def __init__(
        self, writer: Writer, subject: Subject, delegate: Callable[[], steps.Delegate | None]
    ) -> None:
        self._writer, self._subject, self._delegate = writer, subject, delegate
        self._text, self._checkout = writer.text, writer.checkout
        self._repo = writer.checkout.repo
        self._uncommitted: dict[str, list[str]] = {}
        self._focus = self._text.sample(list(self._repo.files), 6)
        self._todos: list[str] = []
        self._todos_done = 0
        self._context = _CONTEXT_AT_START
        self.facts = steps.SessionFacts(
            writer.agent,
            writer.id,
            str(writer.path),
            str(writer.checkout.cwd),
            subject.title,
            subject.question,
            subject.rare_word,
        )

    def tell(self, responses: int, *, is_subagent: bool = False) -> None:
        text = self._text
        prompt = f"{self._subject.opening} {text.prose(2)}"
        while True:
            if is_subagent:
                self.facts.task_prompt = prompt
            else:
                self.facts.prompts.append(prompt)
            length = responses if is_subagent else min(responses, 2 + int(text.expovariate(0.18)))
            self._turn(prompt, length)
            if (responses := responses - length) <= 0:
                return
            if self._context > _CONTEXT_WINDOW or text.random() < 0.03:
                self._writer.compact(f"Working on the {self._subject.thing}. {text.prose(12)}")
                self.facts.compactions += 1
                self._context = _CONTEXT_AT_START
            self._writer.time += text.uniform(10, 300)
            prompt = text.choice(_FOLLOW_UPS).format(text.words(text.randrange(3, 25)))

    def _turn(self, prompt: str, responses: int) -> None:
        text = self._text
        self._writer.prompt(prompt)
        for _ in range(responses - 1):
            self._respond(text.prose(1.5) if text.random() < 0.45 else "", self._action())
        points = "".join(f"\n- {text.sentence()}" for _ in range(text.randrange(4)))
        self._respond(f"I went through the {self._subject.thing}. {text.prose(3)}{points}", None)
        self._writer.end_turn()

    def _respond(self, words: str, action: steps.Action | None) -> None:
        text = self._text
        thinking = text.prose(4) if text.random() < 0.45 else ""
        output = (len(thinking) + len(words)) // 4 + text.randrange(20, 200)
        tokens = steps.Tokens(text.randrange(3, 900), output, self._context)
        if self._writer.writes_cache:
            tokens.cache_write = text.randrange(100, 2000)
        self._context = tokens.prompt + output
        response = steps.Response(thinking, words, action, tokens)
        self.facts.note(response)
        self._writer.respond(response)

    def _action(self) -> steps.Action:
        weights = {
            self._read: 24,
            self._edit: 20,
            self._write: 4,
            self._test: 18,
            self._search: 14,
            self._commit: 10 if self._uncommitted else 0,
            self._plan: 5,
            self._look_up: 3,
            self._delegate: 1.2,
        }
        return self._text.choices(list(weights), list(weights.values()))[0]() or self._read()

    def _pick_file(self) -> tuple[str, list[str]]:
        name = self._text.choice(self._focus)
        return name, self._uncommitted.get(name) or self._repo.files[name]

    def _absolute(self, name: str) -> str:
        return f"{self._checkout.root}/{name}"

    def _read(self) -> steps.Action:
        self._focus[self._text.randrange(3)] = self._text.choice(list(self._repo.files))
        name, lines = self._pick_file()
        if self._writer.reads_by_shell:
            return steps.Shell(f"cat {self._absolute(name)}", content_of(lines))
        return steps.Read(self._absolute(name), content_of(lines))

    def _edit(self) -> steps.Edit:
        name, lines = self._pick_file()
        at = self._text.choice([n for n, line in enumerate(lines) if line.startswith(" ")])
        added = self._text.choice((1, 1, 2, 4)) if len(lines) < 40 else 1
        new = [self._text.statement() for _ in range(added)]
        self._uncommitted[name] = [*lines[:at], *new, *lines[at + 1 :]]
        return steps.Edit(
            self._absolute(name), lines[at], "\n".join(new), at + 1, content_of(lines)
        )

    def _write(self) -> steps.Write | None:
        name = "{}/{}_{}.py".format(self._text.choice(FOLDERS), *self._text.names(2))
        if name in self._repo.files or name in self._uncommitted:
            return None
        self._uncommitted[name] = self._text.module()
        return steps.Write(self._absolute(name), content_of(self._uncommitted[name]))

    def _test(self) -> steps.Shell:
        file, fails = "tests/test_{}.py".format(*self._text.names(1)), self._text.random() < 0.35
        output = self._text.test_output(file, fails=fails)
        return steps.Shell(f"python -m pytest -v {file}", output, int(fails))

    def _search(self) -> steps.Shell:
        text = self._text
        (word,) = text.names(1)
        found = (
            f"{text.choice(self._focus)}:{text.randrange(1, 60)}:{text.statement()}  # {word}"
            for _ in range(text.randrange(1, 9))
        )
        return steps.Shell(f"rg -n {word}", "\n".join(found))

    def _commit(self) -> steps.Shell:
        text, changed = self._text, self._uncommitted
        subject = f"{text.choice(_VERBS)} the {self._subject.thing}: {text.words(4)}"
        fits = len(self._repo.files) < _MOST_FILES or changed.keys() <= self._repo.files.keys()
        is_kept = text.random() < 0.7 and fits
        sha = self._repo.commit(subject, changed, self._writer.time) if is_kept else text.hex(40)
        self._uncommitted = {}
        self.facts.commits.append(steps.Commit(sha, subject, is_kept))
        files = "1 file" if len(changed) == 1 else f"{len(changed)} files"
        output = f"[{self._checkout.branch} {sha[:7]}] {subject}\n {files} changed"
        return steps.Shell(f'git add -A && git commit -m "{subject}"', output, commit=sha[:7])

    def _plan(self) -> steps.Todos:
        text = self._text
        if self._todos_done == len(self._todos):
            count = text.randrange(2, 5)
            self._todos = [f"{text.choice(_VERBS)} {text.words(5)}" for _ in range(count)]
            self._todos_done = 0
        else:
            self._todos_done += 1
        statuses = ["completed"] * self._todos_done + ["in_progress"] + ["pending"] * 3
        return steps.Todos(list(zip(self._todos, statuses, strict=False)))

    def _look_up(self) -> steps.Mcp:
        key = f"OPS-{self._text.randrange(1, 9000)}"
        return steps.Mcp("tracker", "get_ticket", {"key": key}, f"{key}: {self._text.prose(4)}")
