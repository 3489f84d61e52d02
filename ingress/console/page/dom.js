// Builds and patches the page. A string only ever becomes a text node or an attribute's value, never markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: never) => unknown)>} Attributes */

/** @type {WeakMap<EventTarget, Attributes>} the latest attributes of each element, for its listeners */
const latest = new WeakMap();
const drawn = new Set(["svg", "path", "line", "rect"]);

/** @param {Event} event */
function dispatch(event) {
  const listener = event.currentTarget && latest.get(event.currentTarget)?.["on" + event.type];
  if (typeof listener === "function") listener(/** @type {never} */ (event));
}

/** @param {Element} element @param {Attributes} attributes */
function listen(element, attributes) {
  latest.set(element, attributes);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), dispatch);
  }
}

/** @param {Child[]} children @returns {Node[]} */
function nodesOf(children) {
  return children.flat(2).filter((c) => c || c === 0).map((c) => (c instanceof Node ? c : new Text(String(c))));
}

/** Makes an element from "tag.class.class". @param {string} selector @param {Attributes} attributes @param {Child[]} children */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = drawn.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes.filter(Boolean));
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined && typeof value !== "function") element.setAttribute(name, value === true ? "" : String(value));
  }
  listen(element, attributes);
  element.append(...nodesOf(children));
  return element;
}

/** @param {Node} node */
const identity = (node) => node.nodeName + " " + (node instanceof Element ? (node.getAttribute("data-key") ?? "") : "");

/**
 * Gives an element these children, and keeps the nodes that it can, so that focus, typing, selection and open details outlive a poll.
 * A node stands for the same thing if its tag and data-key are the same.
 * @param {Element} parent @param {Child[]} children
 */
export function patch(parent, ...children) {
  const spare = Map.groupBy([...parent.childNodes], identity);
  const wanted = nodesOf(children).map((fresh) => {
    const old = spare.get(identity(fresh))?.shift();
    return old ? update(old, fresh) : fresh;
  });
  for (const unused of [...spare.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/** @param {Node} old @param {Node} fresh */
function update(old, fresh) {
  if (old instanceof Element && fresh instanceof Element) {
    for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    listen(old, latest.get(fresh) ?? {});
    patch(old, [...fresh.childNodes]);
  } else if (old.textContent !== fresh.textContent) {
    old.textContent = fresh.textContent;
  }
  return old;
}

/** @param {string} selector */
export function focus(selector) {
  /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus();
}

/** The fields of the form that is handling an event. @param {Event} event @returns {Record<string, string>} */
export function fieldsOf(event) {
  const form = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
  return Object.fromEntries([...form].map(([name, value]) => [name, String(value)]));
}

/** A form that the page handles itself. @param {(fields: Record<string, string>) => unknown} handle */
export const submitted = (handle) => (/** @type {Event} */ event) => {
  event.preventDefault();
  handle(fieldsOf(event));
};
