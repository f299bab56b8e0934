// Where each page stands in the graph, and which have room for their names.
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "../vendor/force.js";

const [TICKS, LONGEST_LABEL, MARGIN] = [200, 28, 70];
const [LETTER_WIDTH, LINE_HEIGHT] = [6.6, 16];

/** The most linked come first. */
export function arrange(graph) {
  const nodes = graph.nodes.toSorted((one, other) => other.inbound - one.inbound).map((node) => {
    const letters = [...node.title];
    const label = letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : node.title;
    return { ...node, label, radius: Math.min(5 + 1.6 * Math.sqrt(node.inbound), 16) };
  });
  const links = graph.links.map((link) => ({ ...link }));
  forceSimulation(nodes)
    .force("links", forceLink(links).id((node) => node.title).distance(80))
    .force("apart", forceManyBody().strength(-320))
    .force("room", forceCollide((node) => node.radius + 14))
    .force("across", forceX().strength(0.05))
    .force("down", forceY().strength(0.09))
    .stop()
    .tick(TICKS);
  return { nodes, links };
}

export function fitting(nodes, width, height) {
  const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => {
    const values = nodes.map((node) => node[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  const scale = Math.min(1.8, (width - 2 * MARGIN) / (right - left), (height - 2 * MARGIN) / (bottom - top));
  return { x: (left + right) / 2, y: (top + bottom) / 2, scale: Math.max(scale, 0.05) };
}

/** Earlier nodes take their room first. */
export function labelled(nodes, x, y) {
  const kept = new Set();
  const overlap = (one, other) =>
    Math.abs(y(one) + one.radius - y(other) - other.radius) < LINE_HEIGHT &&
    Math.abs(x(one) - x(other)) < ((one.label.length + other.label.length) * LETTER_WIDTH) / 2 + 8;
  for (const node of nodes) if (![...kept].some((other) => overlap(node, other))) kept.add(node);
  return kept;
}
