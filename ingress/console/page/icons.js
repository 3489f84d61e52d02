import { h } from "./dom.js";

// Strokes on a grid of 20.
const outlines = {
  overview: "M2.5 10.5h3.2l2.3-6 4 11 2.3-5h3.2",
  messages: "M5 3.5h10a2 2 0 0 1 2 2v6a2 2 0 0 1-2 2H9.5L6 16.5v-3H5a2 2 0 0 1-2-2v-6a2 2 0 0 1 2-2z",
  send: "M17 3 3 8.5l6 2.5 2.5 6zM17 3l-8 8",
  providers: "M10 9v8M7 17h6M7.2 10.3a4 4 0 0 1 0-5.6M12.8 4.7a4 4 0 0 1 0 5.6M4.6 12.5a7.3 7.3 0 0 1 0-10M15.4 2.5a7.3 7.3 0 0 1 0 10",
  callbacks: "M7 4 3.5 7.5 7 11M3.5 7.5H12a4.25 4.25 0 0 1 0 8.5H8",
  unmatched: "M10 2.5a7.5 7.5 0 1 0 0 15 7.5 7.5 0 0 0 0-15zM8 8a2 2 0 1 1 3 1.7c-.6.4-1 .7-1 1.5M10 13.8v.1",
  accounts: "M10 3a3.2 3.2 0 1 0 0 6.4A3.2 3.2 0 0 0 10 3zM3.8 17c.4-3 2.8-4.7 6.2-4.7s5.8 1.7 6.2 4.7",
  actors: "M3 3h6v4H3zM11 8.5h6v3h-6zM11 14h6v3h-6zM6 7v8.5h5M6 10h5",
  nodes: "M3 3.5h14V9H3zM3 11h14v5.5H3zM6 6.3h.1M6 13.8h.1",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11zM13 13l4 4",
  theme: "M16.5 11.8A7 7 0 0 1 8.2 3.5a7 7 0 1 0 8.3 8.3z",
  leave: "M8 3.5H4v13h4M13 6.5l3.5 3.5-3.5 3.5M16.5 10H8",
  chevron: "m8 5.5 4.5 4.5L8 14.5",
  check: "m4.5 10.5 3.5 3.5 7.5-8",
};

/** @typedef {keyof typeof outlines} Icon */

/** @param {Icon} name */
export const icon = (name) => h("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, h("path", { d: outlines[name] }));
