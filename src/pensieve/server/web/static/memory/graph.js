// Pages and their links. Dragging moves the view, the wheel zooms, and a page's dot opens it.
import { html, useMemo, useRef, useState } from "../vendor/ui.js";
import { counted } from "../lib/format.js";
import { useResource } from "../lib/resource.js";
import { go, parameter, setParameters } from "../lib/router.js";
import { Button, Segmented } from "../ui/controls.js";
import { useSize } from "../ui/size.js";
import { Empty, Loaded } from "../ui/states.js";
import { pageAddress, TYPES } from "./data.js";
import { arrange, fitting, labelled } from "./layout.js";

const MOST_PAGES = 300;
const DEPTHS = [
  ["1", "Neighbours"],
  ["2", "Two steps"],
];
const DRAG_PIXELS = 4;

export function LinkGraph({ around }) {
  const depth = parameter("depth") ?? "1";
  const resource = useResource("/memory/graph", { around, depth, limit: MOST_PAGES });
  const tools = around && html`<${Segmented} label="How far" value=${depth} options=${DEPTHS}
    onChange=${(value) => setParameters({ depth: value })} />`;
  return html`<${Loaded} from=${resource}>${(graph) => graph.nodes.length
    ? html`<${Drawing} key=${depth} graph=${graph} around=${around} tools=${tools} />`
    : html`<${Empty} icon="Link" title="No links yet" text=${"Write `[[Title]]` in a page to link it to another."} />`}
  <//>`;
}

function Drawing({ graph, around, tools }) {
  const [element, drag] = [useRef(), useRef()];
  const [width, height] = useSize(element);
  const { nodes, links } = useMemo(() => arrange(graph), [graph]);
  const [[moved, setView], [pointed, setPointed]] = [useState(null), useState(null)];
  const view = moved ?? fitting(nodes, width, height);
  const [x, y] = [(node) => width / 2 + (node.x - view.x) * view.scale, (node) => height / 2 + (node.y - view.y) * view.scale];
  const touching = links.filter(({ source, target }) => source === pointed || target === pointed);
  const near = new Set([pointed, ...touching.flatMap(({ source, target }) => [source, target])]);
  const first = pointed ?? nodes.find((node) => node.title === around);
  const labels = labelled([first, ...nodes].filter((node) => node && (!pointed || near.has(node))), x, y);

  function zoom(factor, [across, down] = [0, 0]) {
    const scale = Math.min(8, Math.max(0.05, view.scale * factor));
    const shift = 1 / view.scale - 1 / scale;
    setView({ scale, x: view.x + across * shift, y: view.y + down * shift });
  }
  function wheeled(event) {
    event.preventDefault();
    const box = element.current.getBoundingClientRect();
    zoom(Math.exp(-event.deltaY / 400), [event.clientX - box.x - width / 2, event.clientY - box.y - height / 2]);
  }
  function dragged({ buttons, clientX, clientY }) {
    const from = buttons && drag.current;
    if (!from) return;
    const [across, down] = [clientX - from.clientX, clientY - from.clientY];
    from.hasMoved ||= Math.hypot(across, down) > DRAG_PIXELS;
    if (from.hasMoved) setView({ ...view, x: from.x - across / view.scale, y: from.y - down / view.scale });
  }
  function open(event, node) {
    event.preventDefault();
    if (!(event.detail && drag.current?.hasMoved)) go(pageAddress(node.title));
  }
  const kinds = TYPES.filter((kind) => nodes.some((node) => node.kind === kind));
  return html`<div class="link-graph" ref=${element}>
    ${width > 0 && html`<svg role="group" aria-label="Pages and their links" class=${pointed ? "has-pointed" : ""} onWheel=${wheeled}
      onPointerDown=${({ clientX, clientY }) => (drag.current = { ...view, clientX, clientY })} onPointerMove=${dragged}
      onDragStart=${(event) => event.preventDefault()}>
      ${links.map((link) => html`<line class=${touching.includes(link) ? "is-near" : ""}
        x1=${x(link.source)} y1=${y(link.source)} x2=${x(link.target)} y2=${y(link.target)} />`)}
      ${nodes.map((node) => html`<a key=${node.title} href=${pageAddress(node.title)} aria-label=${node.title}
        class="is-${node.exists ? node.kind : "missing"} ${near.has(node) ? "is-near" : ""}" onClick=${(event) => open(event, node)}
        onPointerEnter=${() => setPointed(node)} onPointerLeave=${() => setPointed(null)}
        onFocus=${() => setPointed(node)} onBlur=${() => setPointed(null)}>
        <circle cx=${x(node)} cy=${y(node)} r=${node.radius * Math.min(1, Math.sqrt(view.scale))} />
      </a>`)}
      ${[...labels].map((node) => html`<text x=${x(node)} y=${y(node) + node.radius + 13} aria-hidden="true">${node.label}</text>`)}
    </svg>`}
    <div class="row graph-tools">
      ${tools}
      <${Button} icon="Plus" label="Zoom in" onClick=${() => zoom(1.5)} />
      <${Button} icon="Minus" label="Zoom out" onClick=${() => zoom(1 / 1.5)} />
      <${Button} icon="Maximize" label="Show all" onClick=${() => setView(null)} />
    </div>
    <div class="facts graph-key">
      ${kinds.map((kind) => html`<span class="fact is-${kind}"><i />${kind}</span>`)}
      ${nodes.some((node) => node.exists && !node.kind) && html`<span class="fact"><i />untyped</span>`}
      ${nodes.some((node) => !node.exists) && html`<span class="fact is-missing"><i />not written</span>`}
      ${graph.truncated && html`<span class="fact">Only the ${counted(nodes.length, "most linked page")}</span>`}
    </div>
  </div>`;
}
