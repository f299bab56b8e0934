// The closest people, drawn around you. The list beside it says the same to keys and screen readers.
import { html, useMemo, useRef } from "../vendor/ui.js";
import { number } from "../lib/format.js";
import { useSize } from "../ui/size.js";
import { Avatar, personAddress } from "./avatar.js";
import { arrange } from "./layout.js";

const [SPOKES, LONGEST_LABEL] = [10, 14];

/** A long name keeps its first word and its last initial. */
function labelOf(name, isTight) {
  const words = name.split(" ");
  if (isTight || words.length < 2) return words[0];
  return name.length > LONGEST_LABEL ? `${words[0]} ${[...words.at(-1)][0] ?? ""}.` : name;
}

const Node = ({ person, label, size, x, y, state, onPoint }) => html`<a class="node ${state} ${person.is_active ? "" : "is-inactive"}" tabindex="-1"
  href=${personAddress(person.id)} title=${person.name} style=${{ translate: `${x}px ${y}px`, "--size": `${size}px` }}
  onPointerEnter=${() => onPoint(person.id)} onPointerLeave=${() => onPoint(null)}>
  <${Avatar} person=${person} size=${size} /><span class="node-name cut" dir="auto">${label}</span>
</a>`;

const Why = ({ person, hasPeers }) => html`<div class="why when-wide">
  <strong dir="auto">${person.name}</strong>
  ${!person.is_active && html`<span>Inactive</span>`}
  ${person.reasons.slice(0, 4).map(({ text }) => html`<span>${text}</span>`)}
  ${!person.reasons.length && html`<span>No work in common yet</span>`}
  ${hasPeers && html`<span class="dim">Dashed lines: who else edits their files</span>`}
</div>`;

/** `matches` has the ids that a filter keeps, if there is one. */
export function Network({ data: { you, people, links, total }, matches, pointed, onPoint }) {
  const element = useRef();
  const [width, height] = useSize(element);
  const { nodes, rings, isTight, yourSize } = useMemo(() => arrange(people, width, height), [people, width, height]);
  const at = new Map(nodes.map((node) => [node.person.id, node]));
  const spokes = nodes.filter(({ person, share }, rank) => share > 0 && (rank < SPOKES || person.id === pointed));
  const peers = links.filter((pair) => pair.every((id) => at.has(id)) && pair.includes(pointed));
  function stateOf(id) {
    if (id === pointed) return "is-pointed";
    const isAside = at.has(pointed) ? !peers.flat().includes(id) : matches && !matches.has(id);
    return isAside ? "is-aside" : "";
  }
  const caption = nodes.length < total ? `The closest ${nodes.length} of ${number(total)}` : "Closer means more work together";
  return html`<div class="network ${isTight ? "is-tight" : ""}" ref=${element} aria-hidden="true">
    ${width > 0 && html`<svg viewBox="${-width / 2} ${-height / 2} ${width} ${height}">
      ${rings.map((radius) => html`<circle r=${radius} />`)}
      ${spokes.map(({ person, x, y, share }) => html`<line key=${person.id}
        class=${stateOf(person.id)} x2=${x} y2=${y} style=${{ "--share": share }} />`)}
      ${peers.map((pair) => pair.map((id) => at.get(id))).map(([one, other]) => html`<line class="is-peer"
        x1=${one.x} y1=${one.y} x2=${other.x} y2=${other.y} />`)}
    </svg>
    <${Node} person=${you} label="You" size=${yourSize} x=${0} y=${0} state="is-you" onPoint=${() => {}} />
    ${nodes.map((node) => html`<${Node} key=${node.person.id} ...${node} state=${stateOf(node.person.id)}
      label=${labelOf(node.person.name, isTight)} onPoint=${onPoint} />`)}
    ${at.has(pointed) ? html`<${Why} person=${at.get(pointed).person} hasPeers=${peers.length > 0} />`
      : html`<p class="caption dim when-wide">${caption}</p>`}`}
  </div>`;
}
