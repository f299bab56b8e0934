// What became of a session's work.
import { html } from "../vendor/ui.js";
import { Tag } from "../ui/controls.js";

const TONES = { merged: "good", reverted: "bad", abandoned: "warn" };

/** `of` is a session, a hit or a thread. With no outcome there is no tag. */
export const Outcome = ({ of }) =>
  of.outcome && html`<${Tag} tone=${TONES[of.outcome]} title=${of.outcome_reason}>${of.outcome.replace("_", " ")}<//>`;
