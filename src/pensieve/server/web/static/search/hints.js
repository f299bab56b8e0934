// The query syntax: a table while the box is empty, and values once a filter is begun.
import { html } from "../vendor/ui.js";
import { isMeaningOn, isTeam } from "../lib/live.js";
import { board } from "../threads/board.js";
import { Icon } from "../ui/icon.js";
import { Keys } from "../ui/text.js";

const PERSONAL = [
  ['"rate limit"', "These exact words", '"'],
  ["-draft", "Leave a word out", "-"],
  ["kind:session", "Only sessions, code, documents or folders", "kind:"],
  ["kind:image", "Only pictures. Also kind:video and kind:audio", "kind:image "],
  ["kind:person", "Who wrote the code about it", "kind:person "],
  ["by:sam", "Only what that person wrote", "by:"],
  ["ext:py", "One type of file", "ext:"],
  ["in:billing", "The path or the repo has this in it", "in:"],
  ["project:shop", "One project's sessions", "project:"],
  ["since:3d", "Changed since a date, or so long ago", "since:"],
  ["until:2026-10-01", "Changed no later than that day", "until:"],
];
const SYNTAX = isTeam
  ? [
      ...PERSONAL.slice(0, 2),
      ["kind:page", "Only pages, files or tables", "kind:"],
      ["by:sam", "Only what that person or agent last wrote", "by:"],
      ["in:reports", "The title or the path has this in it", "in:"],
      ...PERSONAL.slice(-2),
    ]
  : PERSONAL;
const KINDS = isTeam
  ? ["page", "file", "table"]
  : ["session", "code", "doc", "file", "folder", "repo", "memory", "person", "ticket", "message", "page", "table", "image", "video", "audio"];
const TIMES = ["today", "yesterday", "3d", "1w", "1m"];
const projects = () => [
  ...new Set(
    board
      .peek()
      .data?.rows.map((row) => row.project)
      .filter(Boolean),
  ),
];
const VALUES = {
  kind: () => KINDS,
  since: () => TIMES,
  until: () => TIMES,
  project: projects,
  in: projects,
};

/** Pairs of what to show and the whole query that choosing it makes. */
export function suggestionsFor(query) {
  const [, before, name, typed] = query.match(/^(.*\s-?|-?)(kind|since|until|project|in):(\S*)$/is) ?? [];
  return (name ? VALUES[name.toLowerCase()]() : [])
    .filter((value) => value !== typed && value.toLowerCase().startsWith(typed.toLowerCase()))
    .slice(0, 15)
    .map((value) => [`${name}:${value}`, `${before}${name}:${/\s/.test(value) ? `"${value}"` : value} `]);
}

/** A project's name can also be the start of another's. */
const isWhole = (query) => projects().some((each) => query.endsWith(`project:${each}`));

/** Leaves out a filter that is only half typed, which the daemon would search for as a word. */
export function withoutUnfinished(query) {
  const isBegun = /(^|\s)(-?(kind|ext|in|by|person|project|since|until):|["-])$/i.test(query);
  const isHalfAValue =
    /(^|\s)-?(kind|since|until|project):\S+$/i.test(query) && suggestionsFor(query).length > 0 && !isWhole(query);
  return isBegun || isHalfAValue ? query.replace(/\S+$/, "") : query;
}

const NEAR_MISSES = {
  repo: "in:",
  path: "in:",
  file: "in:",
  dir: "in:",
  lang: "ext:",
  language: "ext:",
  type: "kind:",
  is: "kind:",
  author: "by:",
  after: "since:",
  before: "until:",
};

/** Other tools' filters are searched here as plain words, which deserves saying. */
export function hintFor(query) {
  const name = query.match(new RegExp(`(?:^|\\s)(agent|${Object.keys(NEAR_MISSES).join("|")}):\\w`))?.[1];
  const instead = NEAR_MISSES[name] ? `Try \`${NEAR_MISSES[name]}\`.` : "The Sessions tab has that filter.";
  return name && `\`${name}:\` was searched as a word. ${instead}`;
}

export const Hints = ({ tabs, onPick }) => html`<div class="hints">
  <section class="choices">
    <h2>Type words, a name${isMeaningOn.value && ", a description"} or a pasted error. To narrow it:</h2>
    ${SYNTAX.map(([example, meaning, start]) => html`<button type="button" onClick=${() => onPick(start)}>
      <code>${example}</code><span class="dim cut">${meaning}</span>
    </button>`)}
  </section>
  <section class="choices">
    <h2>Go to</h2>
    ${tabs.map((tab, index) => html`<a href="/${tab.id}">
      <${Icon} name=${tab.icon} /><span class="grow">${tab.name}</span><${Keys} keys="${index + 1}" />
    </a>`)}
  </section>
</div>`;
