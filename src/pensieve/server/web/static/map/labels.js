// Where the labels go. The earlier in the list wins a spot, and one that finds none is hidden.
import { sampled } from "./scene.js";

const [GAP, MOST_COMPARED, AREA_FOR_EACH] = [4, 60, 17_000];

/** The middle of the thickest part of a group, since the mean of a scattered one may be in a void. */
export function heartOf(places, members) {
  const some = sampled(members, MOST_COMPARED).map((at) => places.subarray(3 * at, 3 * at + 3));
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
  const crowds = some.map((each) => {
    const nearest = some.map((other) => [apart(each, other), other]).sort(([a], [b]) => a - b);
    return nearest.slice(0, Math.ceil(some.length / 2));
  });
  const crowd = crowds.reduce((best, each) => (each.at(-1)[0] < best.at(-1)[0] ? each : best));
  return [0, 1, 2].map((axis) => crowd.reduce((sum, [, place]) => sum + place[axis], 0) / crowd.length);
}

const overlaps = (a, b) => a.left < b.right + GAP && b.left < a.right + GAP && a.top < b.bottom + GAP && b.top < a.bottom + GAP;

/** `labels` have a `place`, and go with the children of `holder`. They keep clear of `others`. */
export function arrange(holder, labels, scene, others) {
  const origin = holder.getBoundingClientRect();
  const taken = others.map((each) => each.getBoundingClientRect()).map(({ left, right, top, bottom }) => {
    return { left: left - origin.left, right: right - origin.left, top: top - origin.top, bottom: bottom - origin.top };
  });
  const most = taken.length + (scene.width * scene.height) / AREA_FOR_EACH;
  const sizes = [...holder.children].map((each) => [each, each.offsetWidth, each.offsetHeight]);
  for (const [at, [element, width, height]] of sizes.entries()) {
    const spot = taken.length < most && labels[at] && scene.spotOf(...labels[at].place);
    const corners = !spot ? [] : labels[at].isCaption
      ? [[spot.x + 9, spot.y - height / 2], [spot.x - 9 - width, spot.y - height / 2]]
      : [-height - 10, 10].map((shift) => [Math.min(Math.max(spot.x - width / 2, GAP), scene.width - width - GAP), spot.y + shift]);
    const box = corners
      .map(([left, top]) => ({ left, top, right: left + width, bottom: top + height }))
      .find((each) => each.left > 0 && each.top > 0 && each.right < scene.width && each.bottom < scene.height && !taken.some((other) => overlaps(each, other)));
    element.style.visibility = box ? "visible" : "hidden";
    if (!box) continue;
    taken.push(box);
    element.style.translate = `${Math.round(box.left)}px ${Math.round(box.top)}px`;
  }
}
