// The four calls that the extension makes.

import { request } from "node:http";
import { text } from "node:stream/consumers";
import type { Address } from "./address.ts";

export interface Page {
  content: string;
  rev: number;
}

export interface Passage {
  title: string;
  heading: string;
  text: string;
  rev: number;
  updated_at: string;
  kind: string | null;
  confidence: string | null;
  stale?: { cites: string; state: "changed" | "gone" }[];
}

export interface Recalled {
  passages: Passage[];
  leads: string[];
}

interface Reply {
  status: number;
  body: string;
}

const READ_SECONDS = 3;
/** For a write, and for the daemon, which has things to load when it is first asked. */
const PATIENT_SECONDS = 15;
const QUESTION_CHARS = 500;
const BUDGET = "800";

export async function readGuide(address: Address): Promise<string> {
  const clientInfo = { name: "pi-pensieve", version: "1" };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
  const reply = await send(address, "POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "initialize", params });
  return String(parsed(reply).result?.instructions ?? "");
}

/** A page that is not there is empty, at revision 0. */
export async function readPage(address: Address, title: string): Promise<Page> {
  const reply = await send(address, "GET", `/api/pages/${encodeURIComponent(title)}?visit=false`);
  const page = reply.status === 404 ? { content: "", rev: 0 } : parsed(reply);
  if (typeof page.content !== "string") throw new Error("its answer is not a page");
  return page;
}

export async function recall(address: Address, prompt: string, cwd: string): Promise<Recalled> {
  const query = new URLSearchParams({ q: prompt.slice(0, QUESTION_CHARS), budget: BUDGET });
  // Only a daemon on this machine can check the code that a page cites.
  if (address.isDaemon) query.set("cwd", cwd);
  return parsed(await send(address, "GET", `/api/recall?${query}`));
}

/** Tells whether the page was still at that revision. */
export async function writePage(address: Address, title: string, page: Page, summary: string): Promise<boolean> {
  const body = { content: page.content, base_rev: page.rev, summary };
  const reply = await send(address, "PUT", `/api/pages/${encodeURIComponent(title)}`, body);
  if (reply.status !== 409) check(reply);
  return reply.status !== 409;
}

function check({ status }: Reply) {
  if (status === 401 || status === 403) throw new Error(`it refused the token, with status ${status}`);
  if (status >= 300) throw new Error(`it answered with status ${status}`);
}

function parsed(reply: Reply) {
  check(reply);
  try {
    return JSON.parse(reply.body);
  } catch {
    throw new Error("its answer is not JSON");
  }
}

const isLoopback = (address: Address) => /^http:\/\/(127\.0\.0\.1|localhost|\[::1\])([:/]|$)/.test(address.base);

async function send(address: Address, method: string, path: string, json?: unknown): Promise<Reply> {
  const signal = AbortSignal.timeout((method === "PUT" || address.isDaemon ? PATIENT_SECONDS : READ_SECONDS) * 1000);
  const options = {
    method,
    signal,
    headers: { ...address.headers, accept: "*/*", "content-type": "application/json" },
  };
  const [url, body] = [address.base + path, JSON.stringify(json)];
  if (!isLoopback(address)) {
    const response = await fetch(url, { ...options, body, redirect: "manual" });
    return { status: response.status, body: await response.text() };
  }
  // Pi sends `fetch` through HTTP_PROXY, where this machine's token must not go.
  return new Promise((resolve, reject) => {
    request(url, { ...options, agent: false }, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode ?? 0, body }), reject);
    })
      .on("error", reject)
      .end(body);
  });
}
