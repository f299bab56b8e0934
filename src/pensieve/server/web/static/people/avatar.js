// Draws a person: their picture if Pensieve has a copy, and otherwise their initials.
import { html, useEffect, useRef, useState } from "../vendor/ui.js";
import { get, request } from "../lib/api.js";

const [TINTS, PIXELS] = [11, 160];
const [CLOSEST, LISTED_MS] = [500, 60_000];
const pictures = new Map();
let listed = { until: 0 };

export const personAddress = (id) => `/people/${encodeURIComponent(id)}`;

export function initialsOf(name) {
  const words = name.replace(/@.*/, "").match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}'’]*/gu) ?? ["?"];
  return (words.length > 1 ? [words[0], words.at(-1)] : words).map((word) => [...word][0].toUpperCase()).join("");
}

/** A person's own hue, from 0 to 360. It is the same in every tab. */
export const hueOf = (id) => 25 + ([...id].reduce((sum, each) => (sum * 31 + each.codePointAt(0)) % 9973, 0) % TINTS) * (360 / TINTS);

// An <img> cannot send the browser's key, so the picture is fetched and painted.
function pictureOf({ id, picture }) {
  const address = `${personAddress(id)}/picture?scope=all&v=${picture}`;
  const load = async () => createImageBitmap(await (await request("GET", address)).blob());
  if (!pictures.has(address)) pictures.set(address, load().catch(() => void pictures.delete(address)));
  return pictures.get(address);
}

/** Answers from blame do not name pictures, so those of the closest people are asked for, now and then. */
async function versionOf(id) {
  if (Date.now() > listed.until) {
    const asked = get("/people", { scope: "all", limit: CLOSEST }).then(({ you, people }) => [you, ...people]);
    listed = { until: Date.now() + LISTED_MS, people: asked.catch(() => []) };
  }
  return (await listed.people).find((each) => each.id === id)?.picture;
}

function Picture({ image }) {
  const canvas = useRef();
  useEffect(() => {
    const side = Math.min(image.width, image.height);
    const corner = [(image.width - side) / 2, (image.height - side) / 2];
    canvas.current.getContext("2d").drawImage(image, ...corner, side, side, 0, 0, PIXELS, PIXELS);
  }, [image]);
  return html`<canvas ref=${canvas} width=${PIXELS} height=${PIXELS} />`;
}

/** `person` has `id` and `name`, and may have `picture`. It is decoration: put the name beside it. */
export function Avatar({ person, size = 24 }) {
  const [shown, setShown] = useState({});
  const key = `${person.id} ${person.picture}`;
  async function load() {
    const picture = person.picture ?? (await versionOf(person.id));
    if (picture) setShown({ key, image: await pictureOf({ id: person.id, picture }) });
  }
  useEffect(() => void load(), [key]);
  const image = shown.key === key && shown.image;
  return html`<span class="avatar" aria-hidden="true" data-initials=${image ? null : initialsOf(person.name)}
    style=${{ "--size": `${size}px`, "--hue": hueOf(person.id) }}>${image && html`<${Picture} image=${image} />`}</span>`;
}

export const PersonLink = ({ person, size = 20 }) => html`<a class="person-link" href=${personAddress(person.id)}>
  <${Avatar} person=${person} size=${size} /><span class="cut" dir="auto">${person.name}</span>
</a>`;
