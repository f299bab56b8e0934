// What the list, the page and the search box all say of a person.
import { html, useEffect } from "../vendor/ui.js";
import { useResource } from "../lib/resource.js";

const [WAIT_SECONDS, AGAIN_MS] = [1, 1000];

/** Loads a route about people, and asks again for as long as there is more to come. */
export function usePeople(route, parameters = {}) {
  const resource = useResource(route, { scope: "all", wait: WAIT_SECONDS, ...parameters }, ["sources", "threads", "settings"]);
  useEffect(() => {
    const timer = resource.data?.pending && setTimeout(resource.reload, AGAIN_MS);
    return () => clearTimeout(timer);
  }, [resource.data]);
  return resource;
}

const roleOf = ({ role, role_is_inferred }) => (role_is_inferred ? `${role} (inferred)` : role);

export const lineOf = (person) => `${person.is_active ? "" : "Inactive · "}${roleOf(person) || person.handle}`;

const LEVELS = ["No work in common", "A little work in common", "Some work in common", "Close", "Very close"];

export function Closeness({ of }) {
  const level = [0, 0.2, 0.45, 0.7].filter((least) => of > least).length;
  return html`<span class="closeness" role="img" aria-label=${LEVELS[level]} title=${LEVELS[level]}>
    ${[1, 2, 3, 4].map((each) => html`<i class=${each <= level ? "is-on" : ""} />`)}
  </span>`;
}
