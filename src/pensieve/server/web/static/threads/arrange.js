// From threads and filters to the lines of the list. Nothing here touches the page.
import { agentName, spaced } from "../lib/format.js";
import { folded, hasWords } from "../lib/words.js";
import { STATES } from "./states.js";

const ORDER = Object.keys(STATES);
const texts = new WeakMap();

/** All that a card can show. It is put together at the first search, not when the page loads. */
function textOf(row) {
  if (!texts.has(row)) {
    const parts = [
      row.title,
      row.project,
      row.branch,
      row.agent && agentName(row.agent),
      row.question,
      row.words?.replace(/\s+/g, " "),
      row.why,
      row.by_hand && "set by hand",
      ...row.folders.flatMap((each) => [
        each.is_worktree && "worktree",
        !each.exists && "folder gone",
        each.uncommitted_count && "uncommitted",
      ]),
      ...row.steps.map(([text]) => text),
      ...row.branches.flatMap((each) => [
        each.name,
        each.status !== "unmerged" ? spaced(each.status) : each.unpushed && "not pushed",
      ]),
      ...row.pulls.flatMap((each) => [
        `#${each.number} ${each.title}`,
        each.draft && "draft",
        ...(each.state === "open" ? [`checks ${each.checks}`, spaced(each.review)] : [each.state]),
      ]),
      ...row.tickets.flatMap((each) => [`${each.key} ${each.title ?? ""}`, each.status, each.assignee]),
    ];
    texts.set(row, folded(parts.filter(Boolean).join("\n")));
  }
  return texts.get(row);
}

/** A short word would be found in many an id by chance. */
const hasId = (row, { wanted: [word, other] }) =>
  !other && word?.length >= 8 && row.id.toLowerCase().includes(word) && /\d/.test(word);

/** `counts` are of every state, and `older` of those that only the period keeps out. */
export function filtered(rows, { states, since, project, words }) {
  const counts = Object.fromEntries(ORDER.map((state) => [state, 0]));
  const shown = [];
  const isSearch = words.wanted.length + words.unwanted.length > 0;
  let older = 0;
  for (const row of rows) {
    if ((project && row.project !== project) || (isSearch && !hasWords(textOf(row), words) && !hasId(row, words)))
      continue;
    // A ticket is no less yours for having waited.
    if (row.at < since && row.state !== "todo") {
      older += states.includes(row.state);
      continue;
    }
    counts[row.state]++;
    if (states.includes(row.state)) shown.push(row);
  }
  return { shown, counts, older };
}

/** Threads of one branch stay together, newest first, in the section of the most pressing one. */
export function linesOf(rows, { byTime }) {
  const groups = new Map();
  for (const row of byTime ? rows.toSorted((a, b) => b.at - a.at) : rows) {
    const id = row.seat?.id ?? `alone ${row.id}`;
    if (!groups.has(id)) groups.set(id, []);
    groups.get(id).push(row);
  }
  const sections = ORDER.map(() => []);
  for (const members of groups.values()) {
    sections[Math.min(...members.map((row) => ORDER.indexOf(row.state)))].push(members);
  }
  return ORDER.flatMap((state, index) => {
    const lines = sections[index].flatMap((members) => groupLines(members, state));
    const count = lines.filter((line) => line.kind === "thread").length;
    return count ? [{ kind: "section", key: `section ${state}`, state, count }, ...lines] : [];
  });
}

function groupLines(members, state) {
  const { seat, project } = members[0];
  if (!seat) return [{ kind: "thread", key: members[0].id, row: members[0] }];
  const lines = members
    .toSorted((a, b) => (b.session_time ?? "").localeCompare(a.session_time ?? ""))
    .map((row, index) => ({ kind: "thread", key: row.id, row, isLast: index === members.length - 1 }));
  const head = { kind: "cluster", key: `cluster ${seat.id}`, seat, project, state, shown: lines.length };
  return [head, ...lines];
}
