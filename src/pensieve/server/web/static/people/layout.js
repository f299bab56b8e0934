// Where each person stands around you. The same people and the same room give the same places.
import { forceCollide, forceRadial, forceSimulation } from "../vendor/force.js";

const [MOST, TICKS] = [40, 240];
const ROOMY = { you: 60, largest: 56, smallest: 30, nearest: 118, margin: 56, elbow: 54, areaEach: 15_000 };
const TIGHT = { you: 44, largest: 42, smallest: 28, nearest: 76, margin: 36, elbow: 33, areaEach: 7000 };

const between = (low, high, share) => low + (high - low) * share;

/** `people` come closest first. As many are placed as can be read, with you at 0, 0. */
export function arrange(people, width, height) {
  const side = Math.min(width, height);
  const isTight = side < 480;
  const scale = isTight ? TIGHT : ROOMY;
  const farthest = Math.max(side / 2 - scale.margin, scale.nearest);
  const shown = people.slice(0, Math.min(MOST, Math.floor((Math.PI * farthest ** 2) / scale.areaEach)));
  const best = shown[0]?.closeness || 1;
  // Those of one repo share a side of the circle, whatever their rank.
  const order = shown.map(({ repos, id }) => `${repos[0] ?? ""}\n${id}`);
  const around = order.toSorted();
  const nodes = shown.map((person, rank) => {
    const share = person.closeness / best;
    // Each ring holds only so many, so a crowd that is equally close still spreads outwards.
    const needed = Math.sqrt(scale.nearest ** 2 + (Math.max(rank - 3, 0) * scale.areaEach * 0.85) / Math.PI);
    const distance = Math.min(farthest, Math.max(needed, between(farthest, scale.nearest, share)));
    const angle = (2 * Math.PI * around.indexOf(order[rank])) / shown.length - Math.PI / 3;
    const size = Math.round(between(scale.smallest, scale.largest, share));
    return { person, share, distance, size, x: distance * Math.cos(angle), y: distance * Math.sin(angle) };
  });
  forceSimulation([{ fx: 0, fy: 0, distance: 0 }, ...nodes])
    .force("ring", forceRadial((node) => node.distance).strength(0.6))
    .force("room", forceCollide(scale.elbow).iterations(4))
    .stop()
    .tick(TICKS);
  const rings = [0, 0.5, 1].map((share) => between(scale.nearest, farthest, share));
  return { nodes, rings, isTight, yourSize: scale.you };
}
