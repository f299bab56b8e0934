// What the buttons and keys do to a thread, or to a branch's threads.
import { signal } from "../vendor/ui.js";
import { post } from "../lib/api.js";
import { agentName } from "../lib/format.js";
import { toast } from "../ui/toast.js";
import { loadBoard } from "./board.js";

/** A launch that found no terminal, whose command the user is to run. */
export const unopened = signal(null);
/** A to-do that waits for the user to choose a repo. */
export const repoQuestion = signal(null);

function report(launch) {
  if (launch.terminal) toast(`${agentName(launch.agent)} is starting in ${launch.terminal === "open" ? "your terminal" : launch.terminal}.`);
  else unopened.value = launch;
}

export const plan = (id, action) => post("/thread/launch", { id, action, scope: "all" });
export const forkPrompt = async (id) => (await plan(id, "fork")).prompt;

export async function launch(id, action) {
  report(await post("/thread/launch", { id, action, scope: "all", open: true }));
}

export async function startTodo(id, repo) {
  const answer = await post("/thread/start", { id, repo, scope: "all", open: true });
  repoQuestion.value = answer.choose_from ? { id, ...answer } : null;
  if (!answer.choose_from) report(answer);
}

export async function setState(id, state) {
  await post("/thread/state", { id, state, scope: "all" });
  await loadBoard();
}

export async function refresh() {
  await post("/board/refresh");
  await loadBoard();
}
