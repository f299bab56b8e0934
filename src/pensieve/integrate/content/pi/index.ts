// Pensieve for Pi: a snapshot of memory, recall on the first prompt, and a journal.
// `pensieve integrate pi` writes this folder, and `pensieve integrate pi --remove` takes it away.

import { basename } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { keepJournal, WRITER_VARIABLE } from "./journal.ts";
import { remember } from "./remembering.ts";
import { Settings } from "./settings.ts";
import { offerSettings } from "./settings-view.ts";
import { writeEntry } from "./writer.ts";

const OWN_RUN_FOLDER = "pensieve-ai-";

export default function (pi: ExtensionAPI) {
  const part = process.env[WRITER_VARIABLE];
  if (part) return writeEntry(pi, part);
  if (basename(process.cwd()).startsWith(OWN_RUN_FOLDER)) return;
  const settings = new Settings(pi);
  pi.on("session_start", (_event, ctx) => settings.load(ctx));
  remember(pi, settings);
  keepJournal(pi, settings, import.meta.filename);
  offerSettings(pi, settings);
}
