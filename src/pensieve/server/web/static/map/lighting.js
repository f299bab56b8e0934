// What is lit: a search's hits, or something that was clicked. Each has a title and members, best first.
import { useEffect, useMemo, useState } from "../vendor/ui.js";
import { parameter, setParameters, useTypedParameter } from "../lib/router.js";
import { useResource } from "../lib/resource.js";
import { idOfHit } from "./points.js";

const MOST_HITS = 100;

function ofHits(points, isShown, key, title, { data, error, earlier }) {
  const hits = new Map();
  const found = error ? [] : ((data ?? earlier)?.hits ?? []).filter((hit) => !["folder", "repo", "person"].includes(hit.kind));
  const elsewhere = new Set();
  for (const hit of found) {
    const at = points.numberOf(idOfHit(hit));
    if (!isShown[at]) elsewhere.add(idOfHit(hit));
    else if (!hits.has(at)) hits.set(at, hit);
  }
  return { key, title, hits, members: [...hits.keys()], elsewhere: elsewhere.size, error, isLoading: !(data || error) };
}

/**
 * `light` takes a `key`, a `title`, and either the `id` of an item whose like are wanted or
 * `select`, which picks from the points. It is a function so that it outlasts a reload of them.
 */
export function useLighting(points, shown, repo) {
  const [query, type] = useTypedParameter("q");
  const [spot, setSpot] = useState(null);
  const [asked, topic] = [parameter("q")?.trim(), parameter("topic")];
  const inRepo = { scope: repo ? "auto" : null, cwd: repo?.root, limit: MOST_HITS };
  const search = useResource(asked && "/search", { q: asked, typing: true, ...inRepo }, ["meaning"]);
  const similar = useResource(spot?.id && "/similar", { id: spot?.id, limit: 30 });
  useEffect(() => void ((asked || topic) && setSpot(null)), [asked, topic]);

  const lit = useMemo(() => {
    if (!points) return null;
    const isShown = new Uint8Array(points.count);
    for (const at of shown) isShown[at] = 1;
    if (asked) return ofHits(points, isShown, `q ${asked}`, `“${asked}”`, search);
    if (spot?.id) return ofHits(points, isShown, spot.key, spot.title, similar);
    if (spot) return { ...spot, members: spot.select(points, shown).filter((at) => isShown[at]) };
    const found = points.topics.find((each) => each.id === topic);
    return found ? { key: topic, title: found.label, words: found.words, members: shown.filter((at) => points.topicOf(at) === found) } : null;
  }, [points, shown, asked, topic, spot, search.data, search.error, similar.data, similar.error]);

  function light(next, id = null) {
    type("", { atOnce: true });
    setParameters({ topic: id });
    setSpot(next);
  }
  return {
    lit,
    query,
    onQuery(text) {
      if (topic) setParameters({ topic: null });
      type(text);
    },
    light: (next) => light(next && next.key === lit?.key ? null : next),
    lightTopic: (id) => light(null, id === topic ? null : id),
  };
}
