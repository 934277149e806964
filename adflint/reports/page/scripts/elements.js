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

function refill(node, ...children) {
  node.replaceChildren();
  filled(node, {}, children);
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

const idleTag = (trigger) => trigger.idle && [" ", el("small.idle", {}, trigger.state)];

// A list whose tail is folded away, so that it does not push the next thing out of sight.
function entryList(items, most = 6) {
  const list = (some) =>
    el(
      "ul.entries",
      {},
      some.map((item) => el("li", {}, item)),
    );
  if (items.length <= most + 2) return list(items);
  const rest = el("details", {}, el("summary", {}, `${number(items.length - most)} more`), list(items.slice(most)));
  return [list(items.slice(0, most)), rest];
}

const section = (title, ...content) => el("section", {}, el("h3", {}, title), content);
const countedTitle = (title, total) => [title, " ", el("small", {}, number(total))];

// A titled list for a side panel, or nothing if it is empty.
function listSection(title, items, most) {
  return items.length ? section(countedTitle(title, items.length), entryList(items, most)) : null;
}
