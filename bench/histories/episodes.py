"""Stretches of work, each of which ends with its edits landed, kept somewhere, or destroyed."""

import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from histories.formatting import reformatted
from histories.source import Deed
from histories.work import (
    add,
    change,
    insert,
    move,
    rewrite,
    settled_block,
    some_files,
    span_of,
    work,
)
from histories.world import BOT, COLLEAGUE, PERSON, Actor, World


class Episode:
    """Its methods that `KINDS` names are the episodes. Each starts and ends on a clean `main`."""

    def __init__(self, world: World) -> None:
        self.world, self.chance = world, world.chance
        self.paths = some_files(world, self.chance.randint(1, 3))
        self.path, self.start = self.paths[0], dict(world.tree)
        self.name = f"work-{len(world.deeds)}-{self.chance.hex(4)}"
        self._first = len(world.deeds)

    def settle(self, fate: str, *, is_lost: bool = False) -> None:
        for deed in self.world.deeds[self._first :]:
            if not deed.fate:
                deed.fate, deed.is_lost = fate, is_lost

    def agent(self) -> Actor:
        """Now and then it is a session from long ago that goes on."""
        here = [each for each in self.world.sessions[-8:] if each.cwd == str(self.world.folder)]
        if not here or self.chance.random() < 0.8:
            return self.world.session()
        self.world.ask(writer := self.chance.choice(here))
        return writer

    def edits(self, *, with_people: bool = True) -> Actor:
        """Have one or two sessions, and perhaps a person, take turns on the same files."""
        first = self.agent()
        actors = [first, first, *[self.agent() for _ in range(self.chance.random() < 0.4)]]
        actors += [PERSON] * with_people
        for actor in [first, *self.chance.choices(actors, k=self.chance.randint(1, 4))]:
            work(self.world, actor, self.paths)
        return first

    def either(self, agent: Actor) -> Actor:
        return self.chance.choice([agent, PERSON])

    def git(self, command: str, actor: Actor = PERSON) -> None:
        self.world.run(actor, f"git {command}")

    def back(self, command: str, actor: Actor = PERSON) -> None:
        self.git(command, actor)
        self.world.tree = dict(self.start)

    @contextmanager
    def branch(self) -> Iterator[None]:
        self.git(f"switch -c {self.name}")
        self.world.branch = self.name
        yield
        self.world.branch = "main"
        self.back("switch main")

    @contextmanager
    def worktree(self) -> Iterator[Path]:
        world = self.world
        beside = world.root.with_name(f"{world.root.name}-{self.name}")
        folder = self.chance.choice([beside, world.root / ".claude/worktrees" / self.name])
        self.git(f"worktree add -b {self.name} {shlex.quote(str(folder))}")
        world.folder, world.branch = folder, self.name
        yield folder
        world.folder, world.branch, world.tree = world.root, "main", dict(self.start)

    def _land(self, commands: str, tidy: Callable[[Actor], object] | None = None) -> None:
        """Commit twice on a branch, let `main` move on, and bring the two together."""
        world = self.world
        is_apart = "rebase" not in commands and self.chance.random() < 0.5
        with self.worktree() if is_apart else self.branch() as folder:
            world.commit(self.either(agent := self.edits()))
            if tidy:
                tidy(agent)
            else:
                world.commit(self.either(self.edits()))
            changed = {p: lines for p, lines in world.tree.items() if lines != self.start.get(p)}
        add(world, COLLEAGUE, *some_files(world, 1, besides=list(changed)))
        world.commit(COLLEAGUE)
        world.run(PERSON, commands.format(self.name))
        world.tree |= changed
        if is_apart:
            self.git(f"worktree remove {shlex.quote(str(folder))}")
        self.git(f"branch -D {self.name}")

    def _add(self) -> tuple[Actor, Deed]:
        agent = self.agent()
        return agent, add(self.world, agent, self.path)

    # The work lands.

    def commit(self) -> None:
        self.world.commit(self.either(self.edits()))

    def amend(self) -> None:
        self.commit()
        self.world.commit(self.either(self.edits()), "--amend --no-edit")

    def merge(self) -> None:
        self._land("git merge --no-edit {0}")

    def rebase(self) -> None:
        self._land("git rebase main {0} && git switch main && git merge --ff-only {0}")

    def fixup(self) -> None:
        self._land(
            "git rebase -i --autosquash main {0} && git switch main && git merge --ff-only {0}",
            lambda _: self.world.commit(self.either(self.edits()), "--fixup HEAD"),
        )

    def squash(self) -> None:
        self._land("git merge --squash {0} && git commit --allow-empty -m 'Land {0}'")

    def bot_during_a_session(self) -> None:
        agent, _ = self._add()
        self.world.commit(agent)
        for _ in range(2):
            change(self.world, BOT, self.path)
        self.world.commit(BOT)
        add(self.world, agent, self.path)
        self.world.commit(agent)

    # Code that is already in `main` is rearranged.

    def rename(self) -> None:
        world, old = self.world, PurePosixPath(self.path)
        new = str(old.with_stem(f"{self.chance.names(1)[0]}_{self.chance.hex(3)}"))
        self.git(shlex.join(["mv", self.path, new]), self.either(self.agent()))
        world.tree[new] = tuple(line.through("renamed") for line in world.tree.pop(self.path))
        world.stock.blocks[new] = world.stock.blocks.pop(self.path, [])
        world.renames[self.path] = new
        world.commit(PERSON)

    def reformat(self) -> None:
        for path in self.paths:
            self.world.put(path, reformatted(path, self.world.tree[path], self.chance))
        self.world.commit(BOT)

    def refactor(self) -> None:
        if (span := settled_block(self.world, self.path)) and len(self.world.tree[self.path]) > 50:
            move(self.world, actor := self.either(self.agent()), self.path, span, self.paths[-1])
            self.world.commit(actor)

    # The work is not where it was written, or not as it was written, and is not lost.

    def stashed(self) -> None:
        self.back("stash -u", self.either(self.edits()))

    def on_another_branch(self) -> None:
        with self.branch():
            self.commit()

    def in_another_worktree(self) -> None:
        with self.worktree():
            self.edits()

    def committed_then_reverted(self) -> None:
        self.commit()
        self.back("revert --no-edit HEAD || git diff --quiet HEAD~")

    def replaced_by_itself(self) -> None:
        agent, deed = self._add()
        if self.chance.random() < 0.5:
            self.world.ask(agent)
        rewrite(self.world, agent, self.path, span_of(self.world, deed))
        self.world.commit(self.either(agent))

    def undone_by_itself(self) -> None:
        agent, _ = self._add()
        name = shlex.quote(self.path)
        ways = [f"checkout -- {name}", f"restore {name}", f"checkout {name}", "checkout ."]
        if way := self.chance.choice([*ways, "reset --hard", "stash && git stash drop", "", ""]):
            self.back(way, agent)
        else:
            self.world.save(agent, self.path, self.start[self.path])

    def edited_by_a_person(self) -> None:
        _, deed = self._add()
        for _ in range(self.chance.randint(1, 3)):
            change(self.world, PERSON, self.path, within=deed)
        self.world.commit(PERSON)

    def moved_before_a_commit(self) -> None:
        _, deed = self._add()
        (target,) = some_files(self.world, 1)
        move(self.world, PERSON, self.path, span_of(self.world, deed), target)
        self.world.commit(PERSON)

    def renamed_before_a_commit(self) -> None:
        self._add()
        self.rename()

    def reformatted_before_a_commit(self) -> None:
        self.edits()
        self.reformat()

    def written_again_by_another(self) -> None:
        if self.world.stock.blocks.get(self.path):
            block = self.world.stock.blocks[self.path].pop()
            insert(self.world, self.agent(), self.path, block)
            self.back("reset --hard")
            insert(self.world, self.world.session(), self.path, block)
            self.world.commit(PERSON)

    def revised_before_a_squash(self) -> None:
        """The first version is then only in commits that nothing leads to."""

        def revise(_: Actor) -> None:
            agent, deed = self._add()
            self.world.commit(self.either(agent))
            reviser = self.either(self.world.session())
            rewrite(self.world, reviser, self.path, span_of(self.world, deed))
            self.world.commit(reviser)

        self._land("git merge --squash {0} && git commit --allow-empty -m 'Land {0}'", revise)

    # The work is destroyed.

    def reset_hard(self) -> None:
        self.edits()
        self.back("reset --hard && git clean -fd")

    def commit_reset_away(self) -> None:
        self.commit()
        self.back("reset --hard HEAD~")

    def checkout_of_one_file(self) -> None:
        agent, deed = self._add()
        deed.fate, deed.is_lost = "checkout of one file", True
        self.back(f"checkout -- {shlex.quote(self.path)}")
        work(self.world, agent, some_files(self.world, 2))
        self.world.commit(self.either(agent))
        self.settle("commit")

    def dropped_stash(self) -> None:
        self.stashed()
        self.git("stash drop")

    def deleted_branch(self) -> None:
        self.on_another_branch()
        self.git(f"branch -D {self.name}")

    def deleted_worktree(self) -> None:
        with self.worktree() as folder:
            self.edits()
        self.git(f"worktree remove --force {shlex.quote(str(folder))} && git branch -D {self.name}")

    def overwritten_by_another(self) -> None:
        """The other session writes the whole file from what it had read earlier."""
        world, other = self.world, self.world.session()
        add(world, world.session(), self.path)
        self.settle("overwritten by another", is_lost=True)
        stale, deed = self.start[self.path], Deed(other.id, "whole file", self.path)
        block = world.stock.blocks[self.path].pop() if world.stock.blocks.get(self.path) else ()
        own = tuple(replace(line, deed=deed, place=stale[-1].place) for line in block)
        world.save(other, self.path, stale + own, whole=True)
        deed.added = tuple(line.text for line in own)
        world.deeds.append(deed)
        world.commit(self.either(other))
        self.settle("commit")


LANDING = "commit amend merge rebase fixup squash bot_during_a_session".split()
REARRANGING = "rename reformat reformat refactor refactor".split()
DECOYS = """stashed on_another_branch in_another_worktree committed_then_reverted replaced_by_itself
undone_by_itself edited_by_a_person moved_before_a_commit renamed_before_a_commit
reformatted_before_a_commit written_again_by_another revised_before_a_squash""".split()
DESTROYING = """reset_hard commit_reset_away checkout_of_one_file dropped_stash deleted_branch
deleted_worktree overwritten_by_another""".split()
KINDS = [*LANDING, *REARRANGING, *DECOYS, *DESTROYING]


def play(world: World, rounds: int) -> None:
    """A round has each kind of episode, in any order. The last edits are left uncommitted."""
    for kind in world.chance.sample(KINDS * rounds, len(KINDS) * rounds):
        episode = Episode(world)
        getattr(episode, kind)()
        episode.settle(kind.replace("_", " "), is_lost=kind in DESTROYING)
        world.check(world.tree)
        world.time += world.chance.randrange(60, 1800)
    episode = Episode(world)
    episode.edits()
    episode.settle("uncommitted")
    world.finish()
