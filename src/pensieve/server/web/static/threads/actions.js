// What the buttons and keys do to a thread, or to a branch's threads.
import { signal } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { agentName } from "../lib/format.js";
import { toast } from "../ui/toast.js";
import { board, loadBoard, rowOf } from "./board.js";
import { STATES } from "./states.js";

/** A launch that found no terminal, whose command the user is to run. */
export const unopened = signal(null);
/** A to-do that waits for the user to choose a repo. */
export const repoQuestion = signal(null);

/** The state that the user last set or took back, after which the list takes the focus. */
export const lastChange = signal(null);

function report(launch) {
  if (launch.terminal)
    toast(
      `${agentName(launch.agent)} is starting in ${launch.terminal === "open" ? "your terminal" : launch.terminal}.`,
    );
  else unopened.value = launch;
}

export const plan = (id, action) => post("/thread/launch", { id, action, scope: "all" });
export const forkPrompt = async (id) => (await plan(id, "fork")).prompt;

const starting = new Set();

/** The daemon may take seconds to answer, and a second press must not start a second agent. */
async function once(name, start) {
  if (starting.has(name)) return;
  starting.add(name);
  await start().finally(() => starting.delete(name));
}

export const launch = (id, action) =>
  once(`${action} ${id}`, () => post("/thread/launch", { id, action, scope: "all", open: true }).then(report));

export const briefOf = (id, budget) => post("/thread/handoff", { id, budget, scope: "all" });
export const handOff = (id, to, budget) =>
  once(`handoff ${id}`, () => post("/thread/handoff", { id, to, budget, scope: "all", open: true }).then(report));

export const startTodo = (id, repo) =>
  once(`start ${id}`, async () => {
    const answer = await post("/thread/start", { id, repo, scope: "all", open: true });
    repoQuestion.value = answer.choose_from ? { id, ...answer } : null;
    if (!answer.choose_from) report(answer);
  });

export async function setState(id, state) {
  const save = (each, value) => post("/thread/state", { id: each, state: value, scope: "all" });
  const row = rowOf(id);
  const before = row ? [row] : (board.peek().data?.rows.filter((each) => each.seat?.id === id) ?? []);
  const { state: now } = await save(id, state);
  await loadBoard();
  async function undo() {
    for (const each of before) await save(each.id, each.by_hand ? each.state : "auto");
    await loadBoard();
    lastChange.value = { id: before[0]?.id, isUndone: true };
  }
  lastChange.value = { id };
  toast(`${STATES[now.value].name}: ${row?.title ?? id.replace(/^b:/, "")}`, { undo });
}

export async function refresh() {
  await post("/board/refresh");
  await loadBoard();
}
