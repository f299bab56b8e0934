export const MAP_KEYS = [
  ["← → ↑ ↓", "Turn; with Shift, pan"],
  ["+ -", "Zoom"],
  ["0", "Fit it all in"],
  ["O", "Open the item"],
];
