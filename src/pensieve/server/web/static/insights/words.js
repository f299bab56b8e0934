// How the charts spell days, big numbers and shares, and where they link to.
import { baseName } from "../lib/format.js";
import { addressWith } from "../lib/router.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const formats = new Map();

export const brief = (value) => compact.format(value);

/** A share that is there never rounds to nothing, nor one that is short to the whole. */
export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;
}

// The daemon's days have no time zone, so they are read and written as UTC's.
function formatOf(options) {
  const name = JSON.stringify(options);
  if (!formats.has(name)) formats.set(name, new Intl.DateTimeFormat(undefined, { ...options, timeZone: "UTC" }));
  return formats.get(name);
}

export const spanOf = ({ first, last }) =>
  formatOf({ dateStyle: "medium" }).formatRange(new Date(first), new Date(last));

const TICKS = {
  day: { month: "short", day: "numeric" },
  week: { month: "short", day: "numeric" },
  month: { month: "short", year: "numeric" },
  year: { year: "numeric" },
};
export const tickOf = (day, step) => formatOf(TICKS[step]).format(new Date(day));

// The router takes a link with a hash for a jump within the page, which Back would step over.
const linkWith = (changes) => addressWith(changes).replace(/#.*/, "");
export const folderAddress = (folder) => linkWith({ folder });
export const searchAddress = (query) => linkWith({ search: query });
export const periodAddress = ({ first, last }) => linkWith({ days: null, since: first, until: last });
export const repoAddress = (root) => linkWith({ repo: root, folder: null });

/** A filter of the search syntax, which has no way to escape a quote. */
export const filter = (name, value) => `${name}:${/\s/.test(value) ? `"${value.replace(/".*/, "")}"` : value}`;

export const areaName = ({ area }) => (area === "." ? "the top folder" : area);
export const areaAddress = ({ repo, area }) =>
  searchAddress(`kind:file ${filter("in", `${baseName(repo)}/${area === "." ? "" : `${area}/`}`)}`);

/** A bar of several days is looked into, and one day's commits, files or sessions are listed. */
export function barLink(bar, kind, repo) {
  // A search knows only when each file was last changed.
  if (kind === "commit" && bar.first === bar.last) return { address: periodAddress(bar), hint: "Lists that day's commits" };
  if (bar.first !== bar.last) return { address: periodAddress(bar), hint: "Opens these days" };
  const project = repo ? ` ${filter(kind === "session" ? "project" : "in", baseName(repo))}` : "";
  return {
    address: searchAddress(`kind:${kind} since:${bar.first} until:${bar.last}${project}`),
    hint: kind === "session" ? "Opens the sessions that ended then" : "Opens the files last changed then",
  };
}
