// The map's points: fetched in the form that app/map/packing.py writes, and kept current.
import { useEffect, useMemo, useState } from "../vendor/ui.js";
import { get, request, withQuery } from "../lib/api.js";
import { baseName } from "../lib/format.js";
import { marks, pulse } from "../lib/live.js";
import { paced } from "../lib/resource.js";

const [FILLING_MS, BLAMING_MS] = [15_000, 2000];

class Points {
  #numbers;

  constructor(buffer) {
    const length = new DataView(buffer).getUint32(0, true);
    const head = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length)));
    const count = head.paths.length;
    const column = (at) => new Uint32Array(buffer, 4 + length + 4 * count * at, count);
    Object.assign(this, head, { count, places: new Float32Array(buffer, 4 + length, 3 * count) });
    Object.assign(this, { time: column(3), kind: column(4), topic: column(5), author: head.authors && column(6) });
    this.topics = head.topic_ids.map((id) => ({ id, ...head.topics[id] }));
    this.source = new Uint32Array(count);
    let start = 0;
    for (const [number, source] of this.sources.entries()) this.source.fill(number, start, (start += source.count));
  }

  sourceOf = (at) => this.sources[this.source[at]];
  topicOf = (at) => this.topics[this.topic[at]];
  kindOf = (at) => this.kinds[this.kind[at]];
  nameOf = (at) => this.titles[at] ?? baseName(this.paths[at]);

  /** What the daemon reads it by: a file's path, or a session's id after its kind. */
  idOf(at) {
    const { root } = this.sourceOf(at);
    if (!root) return `${this.kindOf(at)}:${this.paths[at]}`;
    return root.startsWith("/") ? `${root}/${this.paths[at]}` : `${root}\\${this.paths[at].replaceAll("/", "\\")}`;
  }

  numberOf(id) {
    this.#numbers ??= new Map(this.paths.map((_, at) => [this.idOf(at), at]));
    return this.#numbers.get(id);
  }

  whereOf(at) {
    const { name, root } = this.sourceOf(at);
    if (!root) return `${name} · ${baseName(this.topicOf(at).project)}`;
    return [name, ...this.paths[at].split("/").slice(0, -1)].join("/");
  }

  /** It as a search would give it, for the preview. */
  hitOf(at) {
    const [id, kind, source] = [this.idOf(at), this.kindOf(at), this.sourceOf(at).id];
    const session = this.sourceOf(at).root ? null : this.paths[at];
    return { id, kind, source, session, path: id, title: this.nameOf(at), line: 1, snippet: "", highlights: [] };
  }
}

export const idOfHit = (hit) => (hit.session ? `${hit.kind}:${hit.session}` : hit.kind === "memory" ? hit.id.replace(/:[\d.]+$/, "") : hit.path);

function useEvery(milliseconds, action) {
  useEffect(() => {
    const timer = milliseconds && setInterval(action, milliseconds);
    return () => clearInterval(timer);
  }, [milliseconds, action]);
}

/** `isAsked` says that the daemon has heard of this page, so that an empty map is truly empty. */
export function usePoints(withHistory) {
  const [answer, setAnswer] = useState({});
  const [isAsked, setAsked] = useState(false);
  const update = useMemo(() => paced(() => get("/map", { wait: 1 }).then(() => setAsked(true), () => {})), []);
  const loader = useMemo(() => {
    const leaving = new AbortController();
    async function load() {
      const mark = pulse.peek()?.map.mark;
      try {
        const response = await request("GET", withQuery("/map/points", { history: withHistory }), undefined, leaving.signal);
        setAnswer({ points: new Points(await response.arrayBuffer()), mark });
      } catch (error) {
        if (!leaving.signal.aborted) setAnswer((old) => (old.points && error.code === "offline" ? old : { error }));
      }
    }
    return { leaving, load, ask: paced(load) };
  }, [withHistory]);
  useEffect(() => () => loader.leaving.abort(), [loader]);

  const { sources, sessions, settings, meaning, work } = marks;
  const mark = pulse.value?.map.mark;
  useEffect(() => void update(), [sources.value, sessions.value, meaning.value]);
  useEffect(() => void (mark && loader.ask()), [loader, mark, settings.value, work.value]);
  useEvery(pulse.value?.meaning.state === "filling" && FILLING_MS, update);
  useEvery(answer.points?.blaming && BLAMING_MS, loader.ask);
  return { ...answer, isCurrent: isAsked && answer.mark === mark, reload: loader.load };
}
