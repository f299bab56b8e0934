// The five colourings. Each sorts the points that are shown into the entries of a legend.
import { computed, signal } from "../vendor/ui.js";
import { baseName, DAY_MS } from "../lib/format.js";
import { settings } from "../lib/live.js";

const darkSystem = matchMedia("(prefers-color-scheme: dark)");
const isSystemDark = signal(darkSystem.matches);
darkSystem.addEventListener("change", () => (isSystemDark.value = darkSystem.matches));
export const isDark = computed(() => ({ dark: true, light: false })[settings.value?.appearance] ?? isSystemDark.value);

// Neighbours in this list are far apart in hue. Each later round of it is lighter or darker.
const HUES = [268, 55, 175, 350, 235, 135, 305, 90, 22, 205];
const MOST_ENTRIES = 10;

export function nth(number) {
  const round = Math.floor(number / HUES.length);
  const light = (isDark.value ? 0.74 : 0.63) + [0, 0.1, -0.1][round % 3];
  return `oklch(${light} ${[0.155, 0.115, 0.14][round % 3]} ${HUES[number % HUES.length] + round * 19})`;
}

export const grey = () => `oklch(${isDark.value ? 0.5 : 0.76} 0.015 268)`;

const pixel = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

export function bytesOf(colour) {
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  return pixel.getImageData(0, 0, 1, 1).data.slice(0, 3);
}

const KINDS = {
  code: "Code",
  session: "Sessions",
  doc: "Documents",
  ticket: "Tickets",
  page: "Pages",
  message: "Messages",
  memory: "Agents' memory",
  other: "Other files",
};
const AGES = [
  [1, "Last day"],
  [7, "Last week"],
  [30, "Last month"],
  [90, "Last 3 months"],
  [365, "Last year"],
  [Infinity, "Older"],
];

function gathered(shown, keyOf) {
  const groups = new Map();
  for (const at of shown) {
    const key = keyOf(at);
    if (!groups.get(key)?.push(at)) groups.set(key, [at]);
  }
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

/** The largest get colours of their own, and the rest share grey. */
function ranked(entries, rest) {
  const own = entries.slice(0, MOST_ENTRIES).map((each, rank) => ({ ...each, colour: nth(rank) }));
  const members = entries.slice(MOST_ENTRIES).flatMap((each) => each.members);
  return members.length ? [...own, { key: "…", name: rest, members, colour: grey() }] : own;
}

function byType(points, shown) {
  const order = Object.keys(KINDS);
  return gathered(shown, points.kindOf).map(([key, members]) => {
    return { key, members, name: KINDS[key] ?? key, colour: key in KINDS ? nth(order.indexOf(key)) : grey() };
  });
}

/** It starts from the sources, and opens the largest folder for as long as that one dominates. */
function byFolder(points, shown) {
  const home = (at) => (points.sourceOf(at).root ? points.sourceOf(at).name : "Sessions");
  let entries = gathered(shown, home).map(([name, members]) => ({ key: name, name, members, depth: 0 }));
  for (;;) {
    const open = entries.find((each) => each.depth !== null && each.members.length > shown.length * 0.4);
    if (!open) break;
    const below = gathered(open.members, (at) => points.paths[at].split("/").slice(0, -1)[open.depth]);
    const inside = below.map(([name, members]) => {
      const key = name ? `${open.key}/${name}` : open.key;
      return { key, name: key, members, depth: name ? open.depth + 1 : null };
    });
    entries = [...entries.filter((each) => each !== open), ...inside].sort((a, b) => b.members.length - a.members.length);
  }
  const isOne = new Set(entries.map((each) => each.key.split("/")[0])).size <= 1 + entries.some((each) => each.key === "Sessions");
  return ranked(isOne ? entries.map((each) => ({ ...each, name: each.name.replace(/^[^/]+\//, "") })) : entries, "Other folders");
}

function byAuthor(points, shown) {
  const groups = gathered(shown, (at) => points.authors?.[points.author[at]]);
  const known = groups.filter(([author]) => author).map(([{ id, name, is_you: isYou }, members]) => {
    return { key: id || name, name: isYou && name !== "You" ? `${name} (you)` : name, members };
  });
  const members = groups.find(([author]) => !author)?.[1];
  return [...ranked(known, "Others"), ...(members ? [{ key: "?", name: "Not known", members, colour: grey() }] : [])];
}

function byRecency(points, shown) {
  const now = Date.now();
  const bandOf = (at) => AGES.findIndex(([days]) => now - points.time[at] * 1000 < days * DAY_MS);
  return gathered(shown, bandOf)
    .sort(([a], [b]) => a - b)
    .map(([band, members]) => {
      const age = band / (AGES.length - 1);
      const colour = isDark.value
        ? `oklch(${0.9 - 0.42 * age} ${0.17 - 0.09 * age ** 2} ${95 - 190 * age})`
        : `oklch(${0.62 + 0.16 * age ** 2} ${0.21 - 0.16 * age} ${45 - 150 * age})`;
      return { key: String(band), name: AGES[band][1], members, colour };
    });
}

const topicRanks = new Map();

/** The largest get the most distinct colours, and each keeps its own for as long as the page is open. */
export function byTopic(points, shown) {
  for (const { id } of points.topics.toSorted((a, b) => b.size - a.size)) if (!topicRanks.has(id)) topicRanks.set(id, topicRanks.size);
  return gathered(shown, points.topicOf).map(([{ id, label, project, is_written: isWritten }, members]) => {
    return { key: id, name: label, isWritten, hint: baseName(project), members, colour: nth(topicRanks.get(id)) };
  });
}

export const COLOURINGS = {
  topic: { name: "Topic", title: "Topics", entries: byTopic },
  type: { name: "Type", title: "Types", entries: byType },
  folder: { name: "Folder", title: "Folders", entries: byFolder },
  author: { name: "Author", title: "Main authors", entries: byAuthor, needsHistory: true },
  recency: { name: "Recency", title: "Last changed", entries: byRecency, needsHistory: true },
};
