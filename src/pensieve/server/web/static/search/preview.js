// The lines or the turn behind a hit, with the words that were found marked.
import { html, useEffect, useMemo, useRef } from "../vendor/ui.js";
import { homePath } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { parseWords, patternOf } from "../lib/words.js";
import { Turn } from "../sessions/turn.js";
import { Code, languageOf } from "../ui/code.js";
import { Button, CopyButton } from "../ui/controls.js";
import { Loaded } from "../ui/states.js";
import { Outside, Sought } from "../ui/text.js";
import { connectionOf, isComparable, mediumOf, sharedPlaceOf } from "./kinds.js";
import { Attributed } from "./why.js";

const [LINES_BEFORE, LINES, ITEM_LINES] = [12, 70, 200];
const ACTIONS = { session: "Read the session", folder: "Open the folder", repo: "Open the folder" };

/** What the daemon matched, which covers other forms of a word, and the longer words typed. */
export function wordsOf(hit, query) {
  const { wanted } = parseWords(query);
  const phrases = wanted.filter((each) => each.includes(" "));
  if (phrases.length) return phrases;
  const letters = [...hit.snippet];
  const matched = hit.highlights.map(([start, end]) => letters.slice(start, end).join(""));
  const typed = wanted.filter((word) => word.length > 3 && !/^\w+:/.test(word));
  return [...new Set([...matched, ...typed].map((word) => word.toLowerCase()))].slice(0, 12);
}

function useSource(hit) {
  const first = Math.max(1, hit.line - LINES_BEFORE);
  const isWhole = ["memory", "folder", "repo"].includes(hit.kind) || !hit.snippet;
  // An item is read from its top, where its link is.
  const span = connectionOf(hit) && hit.line < ITEM_LINES ? { start: 1, lines: ITEM_LINES } : { start: first, lines: LINES };
  return hit.kind === "session"
    ? useResource(`/sessions/${encodeURIComponent(hit.session)}/turns`, { start: Math.max(hit.line, 1), limit: 1 })
    : useResource("/read", isWhole ? { id: hit.id } : { id: hit.id, ...span });
}

function whyNoText(hit) {
  if (hit.unread) return `This was found by name only: ${hit.unread}.`;
  const medium = mediumOf(hit);
  return medium ? `This ${medium.noun} has no text to show.` : "This was found by its name. It has no text to show.";
}

/** Part a collected item's file into its link and the lines that a person reads. */
function itemOf(hit, data) {
  const lines = data.text.split("\n");
  const end = lines.indexOf("---", 1);
  if (!connectionOf(hit) || data.first_line !== 1 || lines[0] !== "---" || end < 0) return null;
  const url = lines.slice(1, end).find((line) => line.startsWith("url: "))?.match(/^url: "(https?:[^"\\]+)"$/)?.[1];
  return { url, first: end + 3, text: lines.slice(end + 2).join("\n") };
}

/** What is shown of a notebook or a PDF is text taken from it, and not the file's lines. */
const hasOwnLines = (hit) =>
  !(hit.locator || connectionOf(hit) || sharedPlaceOf(hit)) &&
  (hit.kind === "code" ? !hit.path.endsWith(".ipynb") : hit.kind === "doc" && /\.(md|rst|txt)$/i.test(hit.path));

function Content({ hit, data }) {
  if (hit.kind === "session")
    return data.turns.map(
      (turn) => html`<${Turn} key="${hit.session} ${turn.turn}"
    turn=${turn} />`,
    );
  if (!data.text) return html`<p class="dim">${whyNoText(hit)}</p>`;
  const item = itemOf(hit, data);
  if (item)
    return html`<${Code} key=${hit.id} text=${item.text} language=${languageOf(hit.path)} first=${item.first}
      current=${hit.line} />`;
  if (hasOwnLines(hit))
    return html`<${Attributed} key=${hit.id} path=${hit.path} text=${data.text} language=${languageOf(hit.path)}
      first=${data.first_line} last=${data.last_line} current=${hit.line} />`;
  const isFile = !["memory", "folder"].includes(data.kind);
  return html`<${Code} key=${hit.id} text=${data.text} language=${isFile ? languageOf(data.kind === "page" && !connectionOf(hit) ? "page.md" : hit.path) : null}
    first=${isFile ? data.first_line : undefined} current=${hit.line} />`;
}

export function Preview({ hit, query, onOpen, onBack, onSimilar }) {
  const source = useSource(hit);
  const pattern = useMemo(() => patternOf(wordsOf(hit, query), { areWhole: true }), [hit]);
  const body = useRef();
  useEffect(() => {
    const found =
      body.current.querySelector(".is-current") ??
      body.current.querySelector(".fold-body mark") ??
      body.current.querySelector("mark");
    const offset = found && found.getBoundingClientRect().top - body.current.getBoundingClientRect().top;
    body.current.scrollTop += (offset ?? -body.current.scrollTop) - body.current.clientHeight / 3;
  }, [source.data]);
  const facts = [hit.outcome_reason, hit.locator, hit.author && `by ${hit.author}`].filter(Boolean).join(" · ");
  const isSession = hit.kind === "session";
  const url = connectionOf(hit) && source.data?.text && itemOf(hit, source.data)?.url;
  const shared = sharedPlaceOf(hit);
  const action = shared ? `Open the ${shared.noun}` : (ACTIONS[hit.kind] ?? "Open in editor");
  return html`<section class="hit-preview" aria-label="Preview">
    <div class="row">
      <span class="when-narrow"><${Button} kind="quiet" icon="ArrowLeft" label="Back to the results"
        onClick=${onBack} /></span>
      <span class="cut grow dim"
        title=${hit.path}>${isSession ? `Turn ${hit.line} · ${hit.title}` : shared ? hit.title : homePath(hit.path)}</span>
      ${!isSession && html`<${CopyButton} kind="quiet" label=${shared ? "Copy the id" : "Copy the path"} text=${hit.path} />`}
      ${isComparable(hit) && html`<${Button} kind="quiet" icon="Sparkles" label="Find similar"
        onClick=${onSimilar}><span class="when-wide">Find similar</span><//>`}
      ${hit.kind !== "memory" && html`<${Button} onClick=${onOpen}>${action}<//>`}
    </div>
    ${facts && html`<p class="hit-facts cut dim" dir="auto">${facts}</p>`}
    ${url && html`<p class="hit-facts cut"><${Outside} href=${url}>${url}<//></p>`}
    <div class="hit-text" tabindex="0" ref=${body}>
      <${Sought.Provider} value=${pattern}>
        <${Loaded} from=${source}>${(data) => html`<${Content} hit=${hit} data=${data} />`}<//>
      <//>
    </div>
  </section>`;
}
