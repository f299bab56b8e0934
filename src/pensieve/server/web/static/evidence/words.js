// What each status and kind of record is called. Only observed, sealed evidence is ever green.
import { counted, moment, sized } from "../lib/format.js";

const UNSEEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069]/g;
const STATUSES = {
  sealed: ["Sealed", "good", "CircleCheck"],
  open: ["Not closed", "warn", "CircleDashed"],
  incomplete: ["Records missing", "bad", "CircleAlert"],
  "failed-evidence": ["Failed evidence", "bad", "CircleAlert"],
};
const ATTRIBUTIONS = {
  run: ["Covered by a run", "good"],
  "forge-generated": ["Derived from covered commits", "good"],
  human: ["A person's", "dim"],
  exempt: ["Exempt", "warn"],
  unattested: ["Unattested", "bad"],
};
const OPERATIONS = { extend: "Extended", hold: "Put on hold", release: "Hold released", check: "Checked", dispose: "Disposed of" };
const ICONS = { transcript: "MessageSquare", "model-exchange": "Bot", patch: "FileCode", image: "FileImage", log: "FileText" };

export const IMPORTED = ["Imported", "warn"];
export const LOST = {
  icon: "CircleAlert",
  tone: "bad",
  title: "The store has lost or changed this record",
  tags: [["Damaged", "bad"]],
};

/** Spells out what could hide or reorder the text around it. */
export const visible = (text) => text.replace(UNSEEN, (each) => `⟨U+${each.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`);
export const short = (sha) => sha.slice(0, 10);
export const worded = (name) => name[0].toUpperCase() + name.slice(1).replaceAll("-", " ");
export const harnessName = (id) => ({ "claude-code": "Claude Code", codex: "Codex", pi: "Pi" })[id] ?? id;

export function statusOf(status, isObserved = true) {
  const [name, tone, icon] = STATUSES[status] ?? ["Unknown", "warn", "CircleQuestionMark"];
  return tone === "good" && !isObserved ? [name, "dim", "Circle"] : [name, tone, icon];
}

/** A segment's own word counts only if nothing of its attempt is unaccounted for. */
export const commitStatusOf = (commit, attempt) =>
  !commit.status ? ["Derived, not checked here", "dim", "GitFork"]
  : statusOf(commit.status === "sealed" && attempt.holes ? "incomplete" : commit.status, commit.observed);

export const authorityOf = ({ provenance, install_scope: scope }) =>
  provenance !== "observed" ? IMPORTED : scope === "managed" ? ["Observed, authoritative", "dim"] : ["Observed, advisory", "dim"];

export const attributionOf = ({ attribution, pending_until: until }) =>
  until && Date.parse(until) > Date.now() ? ["Awaiting evidence", "warn"] : ATTRIBUTIONS[attribution];

/** One record cannot tell that all those before it arrived, so its own word is never green. */
const claimOf = (status) => (status === "sealed" ? ["Sealed by its collector", "dim"] : statusOf(status));

const alarm = (title, text, tag) => ({ icon: "TriangleAlert", tone: "bad", title, text, tags: [[tag, "bad"]] });

function session(body) {
  if (body.phase === "start")
    return { icon: "Play", title: "Began", text: [harnessName(body.harness), body.version, body.source].filter(Boolean).join(" ") };
  return { icon: "Square", title: "Ended", text: body.outcome, tags: [claimOf(body.status)] };
}

function toolCall(body) {
  const failure = body.exit_status ? `Exit ${body.exit_status}` : "Failed";
  return {
    icon: { edit: "FilePen", command: "Terminal" }[body.action] ?? "Wrench",
    title: body.command || body.paths?.join(", ") || body.tool,
    text: [body.tool, body.subagent && "in a subagent"].filter(Boolean).join(" "),
    tags: [body.finished === false ? ["No result", "warn"] : body.succeeded === false && [failure, "warn"]],
  };
}

function landing(body) {
  const lacking = body.commits.filter((each) => each.attribution === "unattested").length;
  const exempt = body.commits.filter((each) => each.attribution === "exempt").length;
  return {
    icon: "GitMerge",
    tone: lacking || body.forced ? "bad" : null,
    title: `${body.ref.replace("refs/heads/", "")}: ${short(body.before)} → ${short(body.after)}`,
    text: `${counted(body.commits.length, "commit")}, by ${body.updater}`,
    tags: [
      body.forced && ["Forced", "bad"],
      lacking && [`${lacking} unattested`, "bad"],
      exempt && [`${exempt} exempt`, "warn"],
      body.parts > 1 ? [`One of ${body.parts} parts`, "dim"]
        : !lacking && !exempt && body.commits.length && ["All attributed", "good"],
    ],
  };
}

const SUMMARIES = {
  session,
  "tool-call": toolCall,
  landing,
  "commit-evidence": (body, record) => ({
    icon: "GitCommitHorizontal",
    tone: body.status === "sealed" ? null : "bad",
    title: body.commit ? `Commit ${short(body.commit.sha)}` : "Work that no commit took",
    text: record.sequence > body.first ? `Records ${body.first} to ${record.sequence - 1}` : "No records",
    tags: [claimOf(body.status)],
  }),
  derivation: (body) => ({
    icon: "GitFork",
    title: `Commit ${short(body.commit.sha)}`,
    text: `${worded(body.relation)} ${body.sources.slice(0, 5).map(short).join(", ")}`,
  }),
  "capture-failure": ({ gap, cause }) =>
    gap ? alarm(`Not captured: ${gap.missing}`, gap.reason, "Gap") : alarm("Capture failed", cause, "Failure"),
  finding: (body) => alarm(body.message, body.ref, worded(body.finding)),
  "break-glass": (body) =>
    alarm(`${body.authorization.actor} let ${counted(body.commits.length, "commit")} through`, body.reason, "Break-glass"),
  "release-bundle": (body) => ({
    icon: "Rocket",
    tone: body.passed ? null : "bad",
    title: body.tag,
    text: `${short(body.head)}, fresh until ${moment(body.fresh_until)}`,
    tags: [!body.passed ? ["Refused", "bad"] : Date.parse(body.fresh_until) > Date.now() ? ["Passed", "good"] : ["Stale", "warn"]],
  }),
  custody: (body) => ({
    icon: "Lock",
    title: `${OPERATIONS[body.operation]}: ${body.run ?? counted(body.payloads.length, "payload")}`,
    text: `${body.authorization.actor}: ${body.reason}`,
    tags: [body.missing?.length && [`${body.missing.length} missing`, "bad"]],
  }),
  key: (body) => ({ icon: "Hash", title: body.previous_key ? "The key was rotated" : "The first key", text: body.key }),
};

/** The sink has checked the body of each kind above. Any other is free, so only its plain words are shown. */
function free(body, { kind, payload }) {
  const words = ["of", "stream", "name", "tool", "decision"].map((name) => body[name]).filter((each) => typeof each === "string");
  return { icon: ICONS[kind] ?? "File", title: worded(kind), text: [...words, payload && sized(payload.size)].filter(Boolean).join(" · ") };
}

export function summaryOf({ record, is_disposed }) {
  const summary = (SUMMARIES[record.kind] ?? free)(record.body, record);
  const marks = [
    record.supersedes && ["Correction", "dim"],
    record.redactions.length && ["Redacted", "dim"],
    is_disposed && ["Payload disposed of", "warn"],
  ];
  return { ...summary, tags: [...marks, ...(summary.tags ?? [])].filter(Boolean) };
}
