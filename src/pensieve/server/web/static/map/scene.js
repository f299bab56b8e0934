// The picture: a camera around a cloud of points. It draws only when something has changed.
import { BufferAttribute, BufferGeometry, OrbitControls, PerspectiveCamera, Points, Scene, Vector3, WebGLRenderer } from "../vendor/three.js";
import { BEHIND, DIMMED, FRONT, HAZE, HIDDEN, LIT, materialOf, PLAIN } from "./shaders.js";

const [FIELD_DEGREES, FLIGHT_MS, PICK_PIXELS, MARGIN] = [40, 600, 9, 20];
const [MOST_HAZY, MOST_MEASURED] = [1200, 3000];
const UP = new Vector3(0, 1, 0);

const within = (value, least, most) => Math.min(Math.max(value, least), most);
const endOfMove = (atOnce) => performance.now() + (atOnce || matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : FLIGHT_MS);
const shareDone = (ends) => 1 - (Math.max(ends - performance.now(), 0) / FLIGHT_MS) ** 3;
export const sampled = (list, most) => {
  const step = Math.max(list.length / most, 1);
  return Array.from({ length: Math.min(list.length, most) }, (_, at) => list[Math.floor(at * step)]);
};

/** Returns null where the browser has no WebGL. */
export function sceneOn(canvas, onDrawn) {
  const context = canvas.getContext("webgl2", { alpha: false, antialias: false, powerPreference: "low-power" });
  return context && new Cloud(canvas, context, onDrawn);
}

class Cloud {
  #scene = new Scene();
  #camera = new PerspectiveCamera(FIELD_DEGREES, 1, 0.01, 100);
  #uniforms = Object.fromEntries(["focus", "reach", "size", "litSize", "hazeSize", "haze", "ratio", "backdrop"].map((name) => [name, { value: 1 }]));
  #layers = [BEHIND, HAZE, FRONT].map((layer) => new Points(new BufferGeometry(), materialOf(layer, this.#uniforms)));
  #places = new Float32Array();
  #states = new Uint8Array();
  #counts = { shown: 1, bright: 1, reach: 1 };
  #renderer;
  #controls;
  #onDrawn;
  #frame;
  #flight;
  #covered = 0;
  #slide = { from: 0, ends: 0 };
  width = 1;
  height = 1;

  constructor(canvas, context, onDrawn) {
    this.#renderer = new WebGLRenderer({ canvas, context });
    this.#onDrawn = onDrawn;
    for (const [order, layer] of this.#layers.entries()) this.#scene.add(Object.assign(layer, { renderOrder: order, frustumCulled: false }));
    this.#camera.position.set(0.6, 0.7, 4);
    const habits = { enableDamping: true, dampingFactor: 0.2, zoomToCursor: true, rotateSpeed: 0.7, minDistance: 0.08, maxDistance: 40 };
    this.#controls = Object.assign(new OrbitControls(this.#camera, canvas), habits);
    this.#controls.addEventListener("change", this.redraw);
    this.#controls.addEventListener("start", () => (this.#flight = null));
    canvas.addEventListener("webglcontextrestored", this.redraw);
  }

  /** `covered` is how much of the right side a panel hides. The view is centred in the rest. */
  resize(width, height, covered) {
    Object.assign(this, { width: Math.max(width, 1), height: Math.max(height, 1) });
    if (covered !== this.#covered) this.#slide = { from: this.#covered, ends: endOfMove(!this.#states.length) };
    this.#covered = covered;
    this.#uniforms.ratio.value = Math.min(devicePixelRatio, 2);
    this.#renderer.setDrawingBufferSize(this.width, this.height, this.#uniforms.ratio.value);
    // A resized canvas is blank, so this cannot wait for the next frame.
    if (this.#states.length) this.#draw();
  }

  /** `shown` and `bright` list points by their numbers, and `backdrop` has three bytes. */
  show({ places, tints, states, shown, bright, backdrop }) {
    [this.#places, this.#states] = [places, states];
    const attributes = {
      position: new BufferAttribute(places, 3),
      tint: new BufferAttribute(tints, 3, true),
      state: new BufferAttribute(states, 1),
    };
    for (const layer of this.#layers) {
      layer.geometry.dispose();
      layer.geometry = Object.assign(new BufferGeometry(), { attributes: { ...attributes } });
    }
    this.#layers[HAZE].geometry.setIndex(sampled(bright, MOST_HAZY));
    this.#layers[BEHIND].visible = bright.length < shown.length;
    this.#counts = { shown: shown.length, bright: bright.length, reach: this.#extent(shown).radius };
    this.#uniforms.backdrop.value = new Vector3(...backdrop).divideScalar(255);
    this.#renderer.setClearColor(`rgb(${backdrop.join()})`);
    this.redraw();
  }

  /** Brings some points into view, and leaves `least` of the whole map's size around them. */
  fit(members, { least = 0, atOnce = false } = {}) {
    if (!members.length) return;
    const { centre, radius } = this.#extent(members);
    const narrowest = Math.min(Math.max(this.width - this.#covered - 4 * MARGIN, MARGIN) / this.height, 1) * Math.tan((FIELD_DEGREES * Math.PI) / 360);
    const distance = (1.02 * Math.max(radius, least * this.#counts.reach)) / Math.sin(Math.atan(narrowest));
    this.#fly(centre, this.#offset().setLength(distance), atOnce);
  }

  /** Brings a point to the middle, if it is out of sight. */
  reveal(at) {
    const spot = this.spotOf(...this.#places.subarray(3 * at, 3 * at + 3));
    const settled = spot && spot.x + this.#camera.view?.offsetX - this.#covered / 2;
    if (!(settled > MARGIN && settled < this.width - this.#covered - MARGIN)) this.#fly(new Vector3().fromArray(this.#places, 3 * at), this.#offset());
  }

  turn(right, up) {
    const offset = this.#offset().applyAxisAngle(UP, right);
    const tilt = within(offset.angleTo(UP) - up, 0.1, Math.PI - 0.1) - offset.angleTo(UP);
    this.#fly(this.#controls.target, offset.applyAxisAngle(UP.clone().cross(offset).normalize(), tilt), true);
  }

  pan(right, up) {
    const shift = new Vector3(right, up, 0).applyQuaternion(this.#camera.quaternion).multiplyScalar(this.#offset().length());
    this.#fly(shift.add(this.#controls.target), this.#offset(), true);
  }

  zoom(factor) {
    const [target, offset] = this.#flight?.to ?? [this.#controls.target, this.#offset()];
    this.#fly(target, offset.clone().divideScalar(factor));
  }

  /** Where a place is on the canvas, or null if it is not on it. */
  spotOf(x, y, z) {
    const seen = new Vector3(x, y, z).project(this.#camera);
    const isIn = Math.max(Math.abs(seen.x), Math.abs(seen.y), Math.abs(seen.z)) <= 1;
    return isIn ? { x: ((seen.x + 1) * this.width) / 2, y: ((1 - seen.y) * this.height) / 2 } : null;
  }

  /** The point under the pointer. One pass over them all is quicker than reading pixels back. */
  pick(x, y) {
    const m = this.#camera.projectionMatrix.clone().multiply(this.#camera.matrixWorldInverse).elements;
    const [places, states, halfWidth, halfHeight] = [this.#places, this.#states, this.width / 2, this.height / 2];
    const reach = Math.max(PICK_PIXELS, this.#uniforms.size.value);
    let [best, least] = [null, Infinity];
    for (let at = 0; at < states.length; at++) {
      const a = places[3 * at];
      const b = places[3 * at + 1];
      const c = places[3 * at + 2];
      const depth = m[3] * a + m[7] * b + m[11] * c + m[15];
      if (states[at] === HIDDEN || depth <= 0) continue;
      const across = ((m[0] * a + m[4] * b + m[8] * c + m[12]) / depth + 1) * halfWidth - x;
      const down = (1 - (m[1] * a + m[5] * b + m[9] * c + m[13]) / depth) * halfHeight - y;
      if (Math.abs(across) > reach || Math.abs(down) > reach) continue;
      const cost = Math.hypot(across, down) + (states[at] === DIMMED ? reach : 0) + depth / this.#counts.reach;
      if (cost < least) [best, least] = [at, cost];
    }
    return best;
  }

  redraw = () => {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      this.#draw();
    });
  };

  dispose() {
    cancelAnimationFrame(this.#frame);
    this.#controls.dispose();
    for (const layer of this.#layers) for (const part of [layer.geometry, layer.material]) part.dispose();
    this.#renderer.dispose();
  }

  #offset = () => this.#camera.position.clone().sub(this.#controls.target);

  #extent(members) {
    const some = sampled(members, MOST_MEASURED).map((at) => new Vector3().fromArray(this.#places, 3 * at));
    const [low, high] = ["min", "max"].map((end) => some.reduce((all, each) => all[end](each), some[0]?.clone() ?? new Vector3()));
    const centre = low.add(high).divideScalar(2);
    const distances = some.map((each) => each.distanceTo(centre)).sort((a, b) => a - b);
    return { centre, radius: Math.max(distances[Math.floor(distances.length * 0.985)] ?? 0, 0.1) };
  }

  #fly(target, offset, atOnce = false) {
    const from = [this.#controls.target.clone(), this.#offset()];
    this.#flight = { from, to: [target.clone(), offset], ends: endOfMove(atOnce) };
    this.redraw();
  }

  #draw() {
    const slid = shareDone(this.#slide.ends);
    const covered = this.#slide.from + (this.#covered - this.#slide.from) * slid;
    this.#camera.setViewOffset(this.width, this.height, covered / 2, 0, this.width, this.height);
    if (slid < 1) this.redraw();
    if (this.#flight) {
      const { from, to, ends } = this.#flight;
      const share = shareDone(ends);
      this.#controls.target.lerpVectors(from[0], to[0], share);
      this.#camera.position.lerpVectors(from[1], to[1], share).add(this.#controls.target);
      if (share < 1) this.redraw();
      else this.#flight = null;
    }
    this.#controls.update();
    this.#size();
    this.#renderer.render(this.#scene, this.#camera);
    this.#onDrawn(this);
  }

  /** Few points are drawn large and many small, and all grow a little as the camera comes closer. */
  #size() {
    const { shown, bright, reach } = this.#counts;
    const focus = this.#offset().length();
    const across = (reach / focus) * this.height * 1.37;
    const size = within((Math.sqrt(across) * 1.9) / shown ** 0.24, 1.8, 13);
    const hazy = Math.min(bright, MOST_HAZY);
    const values = {
      focus,
      reach: Math.min(reach, focus),
      size,
      litSize: Math.max(size * 1.15, within(20 / bright ** 0.2, 2, 12)),
      hazeSize: within((across * 1.9) / Math.min(shown, MOST_HAZY) ** 0.3, 30, 170),
      haze: within(0.3 / hazy ** (bright < shown ? 0.42 : 0.28), 0.02, 0.16),
    };
    for (const [name, value] of Object.entries(values)) this.#uniforms[name].value = value;
  }
}

export function statesOf(count, shown, lit) {
  const states = new Uint8Array(count);
  for (const at of shown) states[at] = lit ? DIMMED : PLAIN;
  for (const at of lit ?? []) states[at] = LIT;
  return states;
}
