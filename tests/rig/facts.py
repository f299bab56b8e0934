"""What a reader should find in a session, worked out from the script and from git."""

from collections import Counter

from rig.script import Edit, Mcp, Run, Say, Todos, Write


class Facts:
    def __init__(self, driver, session, branch, **lineage):
        self.driver, self.id = driver, session
        self.tokens = Counter()
        self.known = {
            "agent": driver.agent,
            "id": session,
            "cwd": str(driver.repo),
            "start_branch": branch,
            "branch": branch,
            "prompts": [],
            "final_assistant_text": None,
            "files_edited": [],
            "commands": [],
            "exit_codes": [],
            "commits": [],
            "open_todos": [],
            "mcp_calls": [],
            "compactions": 0,
            "parent": None,
        } | lineage

    def add_turn(self, steps, tokens):
        self.tokens.update(tokens)
        self.known["branch"] = current_branch(self.driver)
        for step in steps:
            self._add(step)

    def _add(self, step):
        known = self.known
        match step:
            case Say():
                known["final_assistant_text"] = step.text
            case Write(path, text) | Edit(path, _, text, fails=False):
                file = self.driver.repo / path
                assert text in file.read_text(), f"the client did not do {step}"
                if str(file) not in known["files_edited"]:
                    known["files_edited"].append(str(file))
            case Run():
                known["commands"].append(step.command)
                known["exit_codes"].append(step.exit_code)
                if step.commits:
                    sha = self.driver.run("git", "rev-parse", f":/{step.commits}").strip()
                    known["commits"].append({"sha": sha, "subject": step.commits})
            case Todos():
                known["open_todos"] = list(step.open)
            case Mcp():
                known["mcp_calls"].append(f"{step.server}/{step.tool}")

    def as_json(self):
        facts = self.known | {"tokens": dict(self.tokens)}
        return {key: value for key, value in facts.items() if key not in self.driver.unrecorded}


def current_branch(driver):
    return driver.run("git", "branch", "--show-current").strip()
