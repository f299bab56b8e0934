import { ASK, FAILURES } from "./config.js";
import * as errors from "./errors.js";

type Route = { url: string; headers?: object; client?: unknown };
type Way = { origin: string; token: string; refusal: string; isPersonal: boolean; route: Route };
type Reply = { status: number; headers: { get(name: string): string | null }; text(): Promise<string> };

// Node, Deno and Bun all have these. Said here, they need no package of types.
const host = globalThis as unknown as {
  process: { getBuiltinModule(name: string): any };
  fetch(url: string, request: object): Promise<Reply>;
  setTimeout(then: () => void, milliseconds: number): unknown;
  AbortSignal: { timeout(milliseconds: number): unknown };
  Deno?: { createHttpClient(options: object): unknown };
};

const ANSWER_MS = 600_000;
const PERSONAL_MS = 2_000;
const MOST_WAIT_SECONDS = 120;

let way: Promise<Way> | undefined;
let usedAt = 0;
let isPersonal = false;

/** Pensieve reads the store and starts the personal daemon, so no token is in this folder. */
async function ask(): Promise<Way> {
  const { execFile } = host.process.getBuiltinModule("node:child_process");
  const printed = await new Promise<string>((resolve, reject) => {
    execFile(ASK[0], ASK.slice(1), { windowsHide: true }, (failure: unknown, out: string, said: string) => {
      if (!failure) return resolve(out);
      reject(new errors.NotConnectedError(said.trim() || "Pensieve has moved. Run: pensieve sdk sync"));
    });
  });
  const found = JSON.parse(printed);
  return { ...found, route: routeTo(found.origin) };
}

async function findWay(): Promise<Way> {
  // The personal daemon may have stopped meanwhile, and left its port to another program.
  if (isPersonal && Date.now() - usedAt > PERSONAL_MS) way = undefined;
  usedAt = Date.now();
  try {
    const found = await (way ??= ask());
    isPersonal = found.isPersonal;
    return found;
  } catch (failure) {
    way = undefined;
    throw failure;
  }
}

/** To a browser every NAME.localhost is this machine. Many resolvers would ask the network. */
function routeTo(origin: string): Route {
  const [, name, port = ""] = /^http:\/\/([^/]+\.localhost)(:\d+)?$/.exec(origin) ?? [];
  if (!(name && host.Deno)) return { url: `${origin}/rpc` };
  const client = host.Deno.createHttpClient({ allowHost: true });
  return { url: `http://127.0.0.1${port}/rpc`, headers: { Host: name + port }, client };
}

async function post({ origin, token, route }: Way, body: string): Promise<[Reply, string]> {
  const headers = { ...route.headers, Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const signal = host.AbortSignal.timeout(ANSWER_MS);
  try {
    const request = { method: "POST", headers, body, signal, client: route.client, redirect: "manual" };
    const reply = await host.fetch(route.url, request);
    return [reply, await reply.text()];
  } catch {
    way = undefined;
    throw new errors.UnavailableError(`Cannot reach ${origin}. \`pensieve status\` shows where that address comes from.`);
  }
}

function rpcError(code: number, message: string, data?: unknown): errors.RpcError {
  const [kind, remedy] = FAILURES[code] ?? [errors.RpcError, ""];
  return new kind(`${code} ${message}\n${remedy}`.trim(), code, data);
}

function resultOf({ origin, refusal }: Way, status: number, text: string): unknown {
  let answer: any;
  try {
    answer = JSON.parse(text);
  } catch {}
  const said = answer?.error?.message ?? `HTTP ${status}. Is it a Pensieve server?`;
  if (status === 401) {
    way = undefined;
    throw new errors.NotConnectedError(refusal);
  }
  if (status === 413) throw rpcError(-32004, said);
  if (status === 429 || status >= 500) throw new errors.UnavailableError(`${origin} failed: ${said}`);
  if (typeof answer?.error?.code === "number") throw rpcError(answer.error.code, said, answer.error.data);
  if (answer?.jsonrpc === "2.0" && "result" in answer) return answer.result;
  const why = status >= 300 && status < 400 ? "It redirects, and no token is sent after a redirect." : said;
  throw new errors.PensieveError(`${origin} did not take the call: ${why}`);
}

/** JSON would turn these into null, which clears a cell. */
function finite(key: string, value: unknown): unknown {
  if (typeof value !== "number" || isFinite(value)) return value;
  throw rpcError(-32602, `Invalid params: ${key} is ${value}.`);
}

/** Only a call that met the rate limit is repeated, since any other may have had its effect. */
export async function invoke<Result>(toolId: string, method: string, params: unknown = {}): Promise<Result> {
  const request = { jsonrpc: "2.0", id: 1, method: "agent.sdk.tool.invoke", params: { toolId, method, params } };
  const body = JSON.stringify(request, finite);
  for (let waited = 0; ; ) {
    const found = await findWay();
    const [reply, text] = await post(found, body);
    const seconds = Math.max(Number(reply.headers.get("retry-after")) || 1, 1);
    waited += seconds;
    if (reply.status !== 429 || waited > MOST_WAIT_SECONDS) return resultOf(found, reply.status, text) as Result;
    await new Promise<void>((resolve) => host.setTimeout(resolve, seconds * 1000));
  }
}
