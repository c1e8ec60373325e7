import { svg } from "../core/dom.js";

const RING = "M2 8a6 6 0 1 0 12 0A6 6 0 0 0 2 8";

const PATHS = {
  account: `${RING}M6 7a2 2 0 1 0 4 0 2 2 0 0 0-4 0M4.2 12.5C5.5 10.5 10.5 10.5 11.8 12.5`,
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.01",
  bars: "M2.5 2v12M5 4.5h9M5 8h6M5 11.5h3",
  check: "m3 8.5 3.5 3.5L13 4.5",
  clock: `${RING}M8 5v3l2 1.5`,
  conversation: "M2.5 3h11v8h-6l-3 2.5V11h-2z",
  cross: "m4 4 8 8M12 4l-8 8",
  door: "M9 2.5h4v11H9M2 8h7.5M7 5.5 9.5 8 7 10.5",
  dot: "M5 8a3 3 0 1 0 6 0 3 3 0 0 0-6 0",
  freeze: "M8 1.5v13M2.4 4.75l11.2 6.5M2.4 11.25l11.2-6.5M6.3 2.5 8 4l1.7-1.5M6.3 13.5 8 12l1.7 1.5",
  hourglass: "M4 2h8M4 14h8M5 2c0 5 6 7 6 12M11 2c0 5-6 7-6 12",
  key: "M2 11a3 3 0 1 0 6 0 3 3 0 0 0-6 0M7.2 8.8 13.5 2.5M11.5 4.5l2 2",
  list: "M5.5 4H14M5.5 8H14M5.5 12H14M2.25 4h.01M2.25 8h.01M2.25 12h.01",
  memory: "M4 2h8v12l-4-3-4 3z",
  menu: "M2 4h12M2 8h12M2 12h12",
  more: "M3 8h10M9.5 4.5 13 8l-3.5 3.5",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  person: "M5.5 5a2.5 2.5 0 1 0 5 0 2.5 2.5 0 0 0-5 0M3 14c0-6 10-6 10 0",
  receipt: "M3.5 2h9v12l-2.25-1.5L8 14l-2.25-1.5L3.5 14zM6 5.5h4M6 8.5h4",
  search: "M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0M10.3 10.3 14 14",
  shield: "M8 1.5 2.5 3.5v4c0 3.5 2.5 6 5.5 7 3-1 5.5-3.5 5.5-7v-4zM5.8 8l1.6 1.6 3-3.2",
  spinner: "M8 2a6 6 0 1 1-6 6",
  tray: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  undo: "M5.5 3 2.5 6l3 3M2.5 6h7a3.5 3.5 0 0 1 0 7H6",
};

export function icon(name) {
  const attributes = { viewBox: "0 0 16 16", "aria-hidden": "true" };
  return svg(`svg.icon.icon-${name}`, attributes, svg("path", { d: PATHS[name] }));
}
