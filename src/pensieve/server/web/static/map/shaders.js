// Points are drawn in three layers: those that are dimmed, a haze that gives clusters a body, and the rest.
import { ShaderMaterial } from "../vendor/three.js";

export const [HIDDEN, DIMMED, PLAIN, LIT] = [0, 1, 2, 3];
export const [BEHIND, HAZE, FRONT] = [0, 1, 2];

const vertexShader = `
  attribute vec3 tint;
  attribute float state;
  uniform vec3 backdrop;
  uniform float focus, reach, size, litSize, hazeSize, ratio;
  varying vec3 shade;
  varying float width;
  void main() {
    vec4 seen = modelViewMatrix * vec4(position, 1.0);
    bool isMine = LAYER == ${BEHIND} ? state == ${DIMMED}.0 : state > ${DIMMED}.0;
    float nearness = clamp(focus / -seen.z, 0.5, 2.2);
    float depth = smoothstep(-0.5, 1.3, (-seen.z - focus) / reach);
    width = ratio * nearness * (LAYER == ${HAZE} ? hazeSize : state == ${LIT}.0 ? litSize : LAYER == ${BEHIND} ? size * 0.8 : size);
    shade = LAYER == ${HAZE} ? tint : mix(tint, backdrop, LAYER == ${BEHIND} ? 0.72 + 0.12 * depth : depth * (state == ${LIT}.0 ? 0.25 : 0.55));
    gl_PointSize = width;
    gl_Position = isMine ? projectionMatrix * seen : vec4(2.0, 2.0, 2.0, 1.0);
  }`;

const fragmentShader = `
  uniform vec3 backdrop;
  uniform float haze, ratio;
  varying vec3 shade;
  varying float width;
  void main() {
    float radius = length(gl_PointCoord - 0.5) * 2.0;
    if (radius > 1.0) discard;
    if (LAYER == ${HAZE}) {
      gl_FragColor = vec4(shade, haze * pow(1.0 - radius * radius, 3.0));
      return;
    }
    float inside = (1.0 - radius) * width / 2.0;
    // A thin rim keeps large points apart where they overlap.
    float rim = step(7.0 * ratio, width) * (1.0 - smoothstep(0.6 * ratio, 1.4 * ratio, inside));
    gl_FragColor = vec4(mix(shade, backdrop, 0.6 * rim), clamp(inside * 1.4, 0.0, 1.0));
  }`;

export const materialOf = (layer, uniforms) =>
  new ShaderMaterial({
    uniforms,
    vertexShader,
    fragmentShader,
    defines: { LAYER: layer },
    transparent: true,
    depthTest: layer === FRONT,
    depthWrite: layer === FRONT,
  });
