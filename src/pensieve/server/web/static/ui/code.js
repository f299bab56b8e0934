// Code, diffs and long plain text. Each shows its start, and the rest when asked.
import { diffLines } from "../vendor/text.js";
import { html, signal, useContext, useMemo, useState } from "../vendor/ui.js";
import { counted, sized } from "../lib/format.js";
import { Button, CopyButton } from "./controls.js";
import { Marked, Sought } from "./text.js";

const [FIRST_LINES, FIRST_CHARS, LEAD_CHARS] = [60, 8000, 400];
const [MOST_LINES, MOST_COLOURED_CHARS] = [3000, 30_000];
const COLOUR_CODE = /\x1b\[[\d;?]*[A-Za-z]/g;

const colourer = signal(null);
let isRequested = false;

function tokensOf(node, kind, lines) {
  if (node.type === "text") {
    node.value.split("\n").forEach((text, index) => {
      if (index) lines.push([]);
      if (text) lines.at(-1).push([text, kind]);
    });
  }
  for (const child of node.children ?? []) tokensOf(child, node.properties?.className[0] ?? kind, lines);
  return lines;
}

function useColoured(text, language) {
  if (language && !isRequested) {
    isRequested = true;
    import("../vendor/syntax.js").then(
      ({ lowlight }) => (colourer.value = lowlight),
      () => {},
    );
  }
  const lowlight = colourer.value;
  return useMemo(() => {
    const isKnown = language && text.length < MOST_COLOURED_CHARS && lowlight?.registered(language);
    return tokensOf(isKnown ? lowlight.highlight(language, text) : { type: "text", value: text }, null, [[]]);
  }, [text, language, lowlight]);
}

/** Returns the start, or the part around a match that lies further on, and a button for the rest. */
function useStart(text, isWhole = false) {
  const [isOpen, setOpen] = useState(isWhole);
  const pattern = useContext(Sought);
  const [start, end] = useMemo(() => {
    const match = Math.max(pattern ? text.search(pattern) : 0, 0);
    const lead = Math.max(text.lastIndexOf("\n", match - LEAD_CHARS) + 1, match - 2 * LEAD_CHARS);
    const length = text
      .slice(match, match + FIRST_CHARS)
      .split("\n", FIRST_LINES)
      .join("\n").length;
    return [match > FIRST_CHARS ? lead : 0, match + length];
  }, [text, pattern]);
  if (isOpen || text.length - (end - start) < 200) return [text, null];
  const rest = text.slice(0, start) + text.slice(end);
  const lines = rest.split("\n").length - 1;
  const size = lines > 1 ? counted(lines, "line") : sized(rest.length);
  const button = html`<${Button} kind="quiet" onClick=${() => setOpen(true)}>Show ${size} more<//>`;
  return [(start ? "…\n" : "") + text.slice(start, end), button];
}

export function Plain({ text }) {
  const [shown, more] = useStart(text);
  return html`<div class="plain" dir="auto"><${Marked} text=${shown} /></div>${more}`;
}

const tokens = (line) => line.map(([text, kind]) => html`<span class=${kind}><${Marked} text=${text} /></span>`);

/** With `first`, the lines are numbered from it, and `current` is the one to stress. `margin` adds to a line, by its number. */
export function Code({ text, language, first, current, copies, margin }) {
  const clean = useMemo(() => text.replace(COLOUR_CODE, "").replace(/\n$/, ""), [text]);
  const [shown, more] = useStart(clean, first !== undefined);
  const lines = useColoured(shown, language);
  return html`<div class="code">
    <pre>${lines.length > MOST_LINES ? shown : lines.map((line, index) => html`<div
      class=${first + index === current ? "line is-current" : "line"}
      data-number=${first && first + index}>${margin?.(first + index)}<span>${tokens(line)}</span></div>`)}</pre>
    ${copies && html`<${CopyButton} text=${clean} label="Copy the code" kind="quiet" />`}
    ${more}
  </div>`;
}

const prefixed = (sign, text) => text.replace(/\n$/, "").replace(/^/gm, sign);

/** Returns an edit as the lines of a unified diff, whichever way its agent recorded it. */
export function diffOf({ diff, old, new: fresh }) {
  if (diff) return diff.replace(/^(?:(?:diff|index|---|\+\+\+|===|Index:).*\n)+(?=@@)/, "").replace(/\n$/, "");
  const ended = (text) => text.replace(/\n?$/, "\n");
  const parts = (old && fresh && diffLines(ended(old), ended(fresh), { maxEditLength: 400 })) || [
    { removed: true, value: old },
    { added: true, value: fresh },
  ];
  return parts
    .filter((part) => part.value)
    .map((part) => prefixed(part.added ? "+" : part.removed ? "-" : " ", part.value))
    .join("\n");
}

const DIFF_LINES = { "+": "is-added", "-": "is-removed", "@": "is-hunk", "\\": "is-hunk" };

export function Diff({ text, language }) {
  const [shown, more] = useStart(text);
  const signs = useMemo(() => shown.split("\n").map((line) => line[0]), [shown]);
  const bare = useMemo(() => shown.replace(/^(?:[+ -]|[@\\].*)/gm, ""), [shown]);
  const [coloured, raw] = [useColoured(bare, language), shown.split("\n")];
  return html`<div class="code diff">
    <pre>${signs.length > MOST_LINES ? shown : signs.map((sign, index) => html`<div
      class="line ${DIFF_LINES[sign] ?? ""}" data-number=${"+-".includes(sign) ? sign : ""}>
      <span>${DIFF_LINES[sign] === "is-hunk" ? raw[index] : tokens(coloured[index] ?? [])}</span>
    </div>`)}</pre>
    ${more}
  </div>`;
}

export const languageOf = (path) => path.match(/\.(\w+)$/)?.[1].toLowerCase();
