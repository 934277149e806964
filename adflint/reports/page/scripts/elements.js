// Builds elements. Text only ever becomes a text node, so no name can turn into markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

// `selector` is a tag followed by its classes, such as "p.muted".
function el(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), { class: classes.join(" ") || null, ...attributes }, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const number = (value) => value.toLocaleString("en");
const counted = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;
const joined = (items, separator) => items.map((item, position) => [position ? separator : "", item]);
const distinct = (items) => [...new Set(items)];

// Lets a long name such as pl_copy_sales break after its underscores.
const breakable = (name) => name.split(/(?<=[_/])/).map((part) => [part, el("wbr")]);

const levelTag = (level) => el(`span.level.${level}`, {}, level);
const statusTag = (status) => el(`span.status.${status}`, {}, status);
const outcomeTag = (outcome) => el(`span.outcome.${outcome}`, {}, data.outcomes[outcome]);

// A titled list for a side panel, or nothing if it is empty.
function listSection(title, items) {
  if (!items.length) return null;
  const entries = items.map((item) => el("li", {}, item));
  return el(
    "section",
    {},
    el("h3", {}, title, " ", el("small", {}, number(items.length))),
    el("ul.entries", {}, entries),
  );
}
