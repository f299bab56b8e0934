// A page's Markdown, with its [[links]], headings that can be linked to, and boxes that tick.
import { MarkdownIt } from "../vendor/text.js";
import { h, html, useMemo } from "../vendor/ui.js";
import { Plain } from "../ui/code.js";
import { elements } from "../ui/markdown.js";
import { anchorOf, keyOf, pageAddress } from "./data.js";

const LONGEST = 400_000;
const FRONT_MATTER = /^---[ \t]*\r?\n(?:.*?\r?\n)??(?:---|\.\.\.)[ \t]*(?:\r?\n|$)/s;
const LINK = /\[\[([^[\]\n|#^]*)(?:([#^])([^[\]\n|]*))?(?:\|([^[\]\n]*))?\]\]/y;
const BOX = /^\[([ xX])\] /;

function wikiLink(state, isSilent) {
  LINK.lastIndex = state.pos;
  const [whole, target, mark, place, alias] = LINK.exec(state.src) ?? [];
  if (!whole || LINK.lastIndex > state.posMax || !(target.trim() || place)) return false;
  const title = target.split("/").at(-1).trim().replace(/\.md$/i, "");
  const heading = mark === "#" ? place : "";
  const text = alias || [title, heading].filter(Boolean).join(" › ");
  if (!isSilent) state.push("wiki_link", "", 0).meta = { title, heading, text };
  state.pos += whole.length;
  return true;
}

const parser = new MarkdownIt({ html: false, linkify: true });
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.inline.ruler.before("link", "wiki_link", wikiLink);

function parse(content, title) {
  // Its lines stay, so that a box knows which line it is on.
  const tokens = parser.parse(content.replace(FRONT_MATTER, (front) => front.replace(/[^\n]/g, "")), {});
  if (tokens[0]?.tag === "h1" && keyOf(tokens[1].content) === keyOf(title)) tokens.splice(0, 3);
  tokens.forEach((token, index) => {
    if (token.type === "heading_open") token.meta = { id: anchorOf(tokens[index + 1].content) };
    const first = token.children?.[0];
    const box = tokens[index - 2]?.type === "list_item_open" && first?.type === "text" && BOX.exec(token.content);
    if (!box) return;
    first.content = first.content.slice(box[0].length);
    const meta = { isDone: box[1] !== " ", line: token.map[0], text: token.content.slice(box[0].length) };
    token.children.unshift({ type: "box", nesting: 0, meta });
    tokens[index - 2].meta = { isTask: true };
  });
  return tokens;
}

export function ticked(content, line, isDone) {
  const lines = content.split(/(?<=\n|\r(?!\n))/);
  return lines.with(line, lines[line].replace(/\[[ xX]\]/, isDone ? "[x]" : "[ ]")).join("");
}

export const PageLink = ({ title, heading, isMissing, children }) => html`<a dir="auto"
  href=${pageAddress(title) + (heading ? `#${anchorOf(heading)}` : "")} class=${isMissing ? "is-missing" : ""}
  title=${isMissing ? "This page has not been written" : null}>${children ?? title}</a>`;

/** With `onTick`, a box can be ticked. It is given the box's line, text and new state. */
export function Prose({ page: { title, content, links = [] }, onTick }) {
  const tokens = useMemo(() => content.length <= LONGEST && parse(content, title), [content, title]);
  if (!tokens) return html`<${Plain} text=${content} />`;
  const missing = new Set(links.filter((link) => !link.exists).map((link) => keyOf(link.title)));
  function own({ type, tag, meta }, children) {
    if (type === "heading_open") return h(tag === "h1" ? "h2" : tag, { id: meta.id }, children);
    if (meta?.isTask) return html`<li class="task">${children}</li>`;
    if (type === "wiki_link")
      return html`<${PageLink} title=${meta.title || title} heading=${meta.heading}
        isMissing=${missing.has(keyOf(meta.title))}>${meta.text}<//>`;
    if (type === "box")
      return html`<input type="checkbox" aria-label=${meta.text} checked=${meta.isDone} disabled=${!onTick}
        onClick=${(event) => {
          event.preventDefault();
          onTick({ ...meta, isDone: !meta.isDone });
        }} />`;
  }
  return html`<div class="prose wiki" dir="auto">${elements(tokens, own)}</div>`;
}
