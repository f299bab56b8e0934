"""Plays scenes on a real client."""

import itertools

from rig import sandbox, scenario
from rig.driver import load
from rig.facts import Facts, current_branch
from rig.model import Model
from rig.script import Compact, Delegate, Fork, Resume, Say, Start
from support import make_repo, write

GIT_CONFIG = "[user]\nname = dev\nemail = dev@example.invalid\n"


def play(name, folder):
    """Leaves the transcripts under folder/home, and returns what they should say."""
    return sandbox.call(_play_scenario, folder, name)


def prepare(folder, name, variant=None):
    """A configured driver, with its model and a new repo. Call it inside the sandbox."""
    client, home = load(name), folder / "home"
    variant = variant or client.variants[0]
    repo = home / "code" / ("shop" if variant == client.variants[0] else f"shop-{variant}")
    write(home, {".gitconfig": GIT_CONFIG})
    make_repo(repo, scenario.FILES | {client.instructions_file: scenario.INSTRUCTIONS + "\n"})
    driver = client(home, repo, Model(client.dialect, folder / "requests.jsonl"), variant)
    driver.model.aside = driver.aside
    driver.configure()
    return driver


def _play_scenario(folder, name):
    sessions = []
    for variant in load(name).variants:
        stage = Stage(prepare(folder, name, variant))
        for scene in scenario.SCENES:
            stage.play(scene)
        sent = (str(request.body) for request in stage.driver.model.requests)
        assert any(scenario.INSTRUCTIONS in body for body in sent), "instructions were not read"
        sessions += [facts.as_json() for facts in stage.sessions.values()]
    return {"home": str(folder / "home"), "sessions": sessions}


class Stage:
    def __init__(self, driver):
        self.driver, self.model = driver, driver.model
        self.sessions = {}

    def play(self, scene):
        if isinstance(scene, self.driver.cannot):
            return
        self.model.forget()
        if isinstance(scene, Compact):
            self._compact(scene)
        else:
            self._turn(scene)

    def _compact(self, scene):
        facts = self.sessions[scene.session]
        part = self.model.expect(None, itertools.repeat((scene.summary, None)))
        self.driver.compact(facts.id)
        assert part.is_finished, "the client asked for no summary"
        facts.known["compactions"] += 1
        if self.driver.records_compaction_tokens:
            facts.tokens.update(part.tokens)

    def _turn(self, scene):
        steps = self._possible(scene.steps)
        part = self.model.expect(scene.prompt, self.replies(steps))
        delegated = [
            (step, self.model.expect(step.brief, self.replies(self._possible(step.steps))))
            for step in steps
            if isinstance(step, Delegate)
        ]
        facts = self.sessions[scene.session] = self._run(scene)
        assert part.is_finished, f"the client stopped early in {scene.prompt!r}"
        facts.known["prompts"].append(scene.prompt)
        facts.add_turn(steps, part.tokens)
        for step, part in delegated:
            assert part.is_finished, "the subagent stopped early"
            lineage = {"parent": facts.id, "relation": "subagent", "task_prompt": step.brief}
            session = self.driver.subagent(facts.id)
            child = Facts(self.driver, session, current_branch(self.driver), **lineage)
            child.add_turn(self._possible(step.steps), part.tokens)
            self.sessions[session] = child

    def _run(self, scene):
        driver, branch = self.driver, current_branch(self.driver)
        match scene:
            case Start():
                return Facts(driver, driver.start(scene.prompt), branch)
            case Resume():
                driver.resume(self.sessions[scene.session].id, scene.prompt)
                return self.sessions[scene.session]
            case Fork():
                parent = self.sessions[scene.parent].id
                session = driver.fork(parent, scene.prompt)
                return Facts(driver, session, branch, parent=parent, relation="fork")

    def _possible(self, steps):
        return [step for step in steps if not isinstance(step, self.driver.cannot)]

    def replies(self, steps):
        words = ""
        for step in steps:
            if isinstance(step, Say):
                words = step.text
                continue
            for call in self.driver.calls(step):
                yield words, call
                words = ""
        yield words, None
