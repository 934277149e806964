// A table with a search box and filters, whose state is kept in the address.

const PAGE_LENGTH = 100;

function searchBox(label, value, onSearch) {
  const oninput = (event) => onSearch(event.target.value);
  const placeholder = `${label}  ( / )`;
  return el("input", { type: "search", autocomplete: "off", placeholder, "aria-label": label, value, oninput });
}

const searchWords = (query = "") => query.toLowerCase().split(/\s+/).filter(Boolean);

function matcher(query) {
  const words = searchWords(query);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

// Whether a name is part of why its row was found.
const isSought = (name) => searchWords(currentRoute().q).some((word) => name.toLowerCase().includes(word));

// A filter has a `key` in the address, a `label`, its `options` as pairs of value and text, and a `test`. One with no
// test is applied by the list's `select`. `blank` is the text for no choice.
function filterBox({ key, label, options, blank = "All" }, chosen, onChoice) {
  // A link may name a value that this report lacks. It is shown, so that the empty list makes sense.
  const lacking = chosen && !options.some(([value]) => value === chosen) ? [[chosen, chosen]] : [];
  const entries = [["", blank], ...options, ...lacking].map(([value, text]) => {
    return el("option", { value, selected: value === chosen && "" }, text);
  });
  // Without `autocomplete`, Back may put an earlier value into the box.
  const select = el("select", { "aria-label": label, autocomplete: "off" }, entries);
  // A select cuts a long value off. So it lies unseen over a text, which can wrap.
  const shown = el("span.value", { "aria-hidden": true });
  const show = () => refill(shown, breakable(select.selectedOptions[0].text));
  select.addEventListener("change", () => {
    show();
    onChoice({ [key]: select.value });
  });
  show();
  return el("label", {}, label, el("span.choice", {}, shown, select));
}

// `columns` maps each heading to a function that gives an item's cell. A heading that starts with "#" holds figures.
// `select` gives the items as they are under the address's filters. With no `textOf`, it does the search too.
// `toolbar` gives further controls, from the function with which they change the address.
function listView({ title, lead, noun, items, select = () => items, textOf, toolbar, filters, columns }) {
  const body = el("tbody");
  const tally = el("span.muted", { role: "status" });
  const more = el("button.more", { onclick: () => extend()?.querySelector("a").focus() });
  const nothing = el("p.empty", {}, items.length ? "Nothing matches." : `There are no ${noun}s.`);
  const kindOf = (heading) => (heading.startsWith("#") ? ".figure" : "");
  let matches = [];

  function cellOf(item, heading) {
    const content = columns[heading](item);
    const attributes = { "data-label": heading.replace("#", "") };
    return content ? el(`td${kindOf(heading)}`, attributes, content) : el(`td.muted.blank${kindOf(heading)}`, {}, "–");
  }

  function extend(length = PAGE_LENGTH) {
    const rows = matches.slice(body.rows.length, body.rows.length + length).map((item) => {
      return el(
        "tr",
        {},
        Object.keys(columns).map((heading) => cellOf(item, heading)),
      );
    });
    body.append(...rows);
    more.hidden = body.rows.length === matches.length;
    more.textContent = `Show more (${number(matches.length - body.rows.length)} left)`;
    return rows[0];
  }

  function refresh() {
    const route = currentRoute();
    const found = matcher(route.q);
    const passes = (item) => filters.every(({ key, test }) => !route[key] || !test || test(item, route[key]));
    matches = select(route).filter((item) => passes(item) && (!textOf || found(textOf(item))));
    tally.textContent =
      matches.length < items.length
        ? `${number(matches.length)} of ${counted(items.length, noun)}`
        : counted(matches.length, noun);
    nothing.hidden = matches.length > 0;
    body.replaceChildren();
    extend();
  }

  function choose(changes) {
    amendRoute(changes);
    refresh();
  }

  const route = currentRoute();
  const search = searchBox(`Search ${noun}s`, route.q, (q) => choose({ q }));
  const boxes = filters.filter((one) => one.options.length).map((one) => filterBox(one, route[one.key], choose));
  const headings = Object.keys(columns).map((heading) => el(`th${kindOf(heading)}`, {}, heading.replace("#", "")));
  refresh();
  return el(
    "section.sheet.listing",
    { onunfold: () => extend(Infinity) },
    el("h1", { tabindex: -1 }, title),
    el("p.lead", {}, lead),
    toolbar?.(choose),
    el("div.filters", {}, search, boxes, tally),
    el(
      "div.card.wide",
      {},
      el(`table.ruled.${noun}s`, {}, el("thead", {}, el("tr", {}, headings)), body),
      nothing,
      more,
    ),
  );
}
