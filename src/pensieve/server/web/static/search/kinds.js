// What sort of thing a hit is.
import { isMeaningOn, settings } from "../lib/live.js";

const ICONS = {
  command: "ArrowRight",
  code: "FileCode",
  doc: "FileText",
  session: "MessageSquare",
  memory: "Brain",
  folder: "Folder",
  repo: "FolderGit2",
  ticket: "Ticket",
  message: "MessagesSquare",
  page: "FileText",
  table: "Table",
};
// The daemon calls all of these `other`. The extensions are those of sources/files/filetypes.py.
const MEDIA = [
  { setting: "images", noun: "picture", icon: "FileImage", pattern: /\.(png|jpe?g|gif|webp|bmp|tiff?|heic)$/i },
  { setting: "video", noun: "video", icon: "FileVideoCamera", pattern: /\.(mp4|m4v|mov|avi|mkv|webm|mpe?g|wmv|flv|ogv|3gp)$/i },
  { setting: "audio", noun: "recording", icon: "FileMusic", pattern: /\.(mp3|wav|m4a|aac|flac|og[ga]|opus|aiff?|wma|caf|amr)$/i },
];

export const mediumOf = (hit) => (hit.kind === "other" ? MEDIA.find((each) => each.pattern.test(hit.path)) : undefined);

/** The name of the connection that collected it, if one did. */
export const connectionOf = (hit) => hit.source?.match(/^connections\/(.+)/)?.[1];

/** For a page of the wiki, or a file or a table of the workspace: where it is shown, and its noun. */
export function sharedPlaceOf({ source, kind, path }) {
  if (source !== "memory" && source !== "workspace") return null;
  const name = path.slice(path.indexOf(":") + 1);
  if (kind === "page") return { noun: "page", where: "Memory", address: `/memory/${encodeURIComponent(name)}` };
  if (kind === "table") return { noun: "table", where: "Workspace", address: `/workspace/tables/${name.split("/")[0]}` };
  const where = ["Workspace", ...name.split("/").slice(0, -1)].join(" / ");
  return { noun: "file", where, address: `/workspace/files?${new URLSearchParams({ file: name })}` };
}

export const iconOf = (hit) => mediumOf(hit)?.icon ?? ICONS[hit.kind] ?? "File";

/** Only what a model has read can be compared. */
export function isComparable(hit) {
  if (!isMeaningOn.value || hit.unread || sharedPlaceOf(hit) || ["folder", "repo"].includes(hit.kind)) return false;
  const medium = mediumOf(hit);
  return medium ? settings.value.media.includes(medium.setting) : hit.kind !== "other" || hit.snippet !== "";
}
