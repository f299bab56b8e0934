// From a turn's events to what a reader sees. Nothing here touches the page.

const SPOKEN = ["prompt", "reply", "notice", "compaction", "commit"];
const TELLING_ARGUMENTS = ["file_path", "path", "absolute_path", "pattern", "query", "url", "description"];

export function argumentsOf(call) {
  try {
    const parsed = JSON.parse(call.input);
    return parsed && typeof parsed === "object" ? parsed : null;
  } catch {
    return null;
  }
}

/** The one argument that says most about a call. */
export function gistOf(call) {
  if (call.command) return call.command;
  const given = argumentsOf(call);
  if (!given) return call.input;
  return (
    [...TELLING_ARGUMENTS.map((name) => given[name]), ...Object.values(given)].find(
      (each) => typeof each === "string",
    ) ?? ""
  );
}

/** A Codex script prints each command's result as a line of JSON, below a heading. */
function unwrapped(text) {
  const [heading] = text.match(/^Script \w+\nWall time .*\nOutput:\n+/) ?? [];
  if (!heading) return text;
  return text
    .slice(heading.length)
    .replace(/^\{"chunk_id":.*$/gm, (line) => argumentsOf({ input: line })?.output ?? line);
}

function ran(step, { text, exit }) {
  step.exit ||= exit;
  if (step.call?.command && !step.isScript) return;
  const command = step.isScript ? `${step.call.command}\n${text}` : text;
  Object.assign(step, { isScript: true, call: { tool: "Command", ...step.call, command } });
}

/** Whatever an agent did between two things that it said becomes one `work` block of steps. */
export function blocksOf(events) {
  const blocks = [];
  const calls = new Map();
  function step(made) {
    if (blocks.at(-1)?.type !== "work") blocks.push({ type: "work", steps: [] });
    blocks.at(-1).steps.push(made);
    return made;
  }
  // Codex runs scripts, and what a script does comes with ids of its own, before its result.
  let waiting = null;
  const stepFor = (id) => calls.get(id) ?? calls.get(id.split("/")[0]) ?? waiting ?? step({ edits: [] });
  function answer(result) {
    stepFor(result.call).result = { ...result, text: unwrapped(result.text) };
    waiting = null;
  }
  let lastTodos = null;
  for (const event of events) {
    if (SPOKEN.includes(event.type)) blocks.push(event);
    else if (event.type === "thinking" && event.text.trim()) step({ thinking: event.text, edits: [] });
    else if (event.type === "call") calls.set(event.id, (waiting = step({ call: event, edits: [] })));
    else if (event.type === "result") answer(event);
    else if (event.type === "edit") stepFor(event.call).edits.push(event);
    else if (event.type === "command") ran(stepFor(event.call), event);
    else if (event.type === "todos") lastTodos = event;
  }
  return lastTodos?.items.length ? [...blocks, lastTodos] : blocks;
}

export const hasFailed = (step) => Boolean((step.result && step.result.outcome !== "ok") || step.exit);

export const textsOf = (step) =>
  [step.thinking, step.call?.input, step.result?.text, ...step.edits.flatMap((edit) => [edit.new, edit.diff])].filter(
    Boolean,
  );
