// Puts the times that the page holds on the clock of one zone, and draws them. All times are in seconds.

const HOUR = 3600;
const DAY = 24 * HOUR;
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
// Runs that lie closer than this share of the drawing's width are one band.
const FINEST = 1 / 150;

const upTo = (length) => Array.from({ length }, (_, position) => position);
const isoDate = (time) => new Date(1000 * time).toISOString().slice(0, 10);

// It throws for a zone that the browser does not know.
function clockOf(timeZone) {
  const date = { weekday: "short", day: "numeric", month: "short", year: "numeric" };
  const time = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  const format = new Intl.DateTimeFormat("en-US", { timeZone, ...date, ...time });
  return (moment) => {
    const parts = Object.fromEntries(format.formatToParts(1000 * moment).map(({ type, value }) => [type, value]));
    const { weekday, day, month, year, hour, minute } = parts;
    const [date, time] = [`${weekday} ${day} ${month} ${year}`, `${hour}:${minute}`];
    return { weekday, day, date, time, whole: `${date}, ${time}` };
  };
}
const utc = clockOf("UTC");

// When a date begins on a clock. It is searched for, since a change of the clocks may skip midnight.
function dayStart(date, clock) {
  const [quarter, before] = [HOUR / 4, utc(date - DAY).day];
  let [early, late] = [-15 * 4, 13 * 4];
  while (late - early > 1) {
    const middle = (early + late) >> 1;
    if (clock(date + middle * quarter).day === before) early = middle;
    else late = middle;
  }
  return date + late * quarter;
}

// The days that are shown. `dates` are their midnights in UTC.
function periodOf(dates, zone) {
  const clock = clockOf(zone);
  const days = dates.map((date) => ({ ...utc(date), from: dayStart(date, clock), to: dayStart(date + DAY, clock) }));
  return { zone, clock, days, from: days[0].from, to: days.at(-1).to, isWeek: days.length > 1, fires: new Map() };
}

// The position in a series of its first time from `moment` on.
const positionFrom = ([first, step], moment) => Math.max(Math.ceil((moment - first) / step), 0);

function firesBetween({ fires = [] }, from, to) {
  const found = [];
  for (const series of fires) {
    const [first, step, total] = series;
    const end = Math.min(positionFrom(series, to), total);
    for (let position = positionFrom(series, from); position < end; position++) found.push(first + position * step);
  }
  return Float64Array.from(found).sort();
}

function firesIn(trigger, period) {
  if (!period.fires.has(trigger)) period.fires.set(trigger, firesBetween(trigger, period.from, period.to));
  return period.fires.get(trigger);
}

function nextFire({ fires = [], later }, moment) {
  const left = fires.filter((series) => positionFrom(series, moment) < series[2]);
  const times = left.map((series) => series[0] + positionFrom(series, moment) * series[1]);
  return times.length ? Math.min(...times) : later;
}

// How far across the drawing a moment lies, from 0 to 1000. Each day is as wide as the next, also one of 23 hours.
function across(moment, { days }) {
  const position = Math.max(
    days.findLastIndex((day) => day.from <= moment),
    0,
  );
  const { from, to } = days[position];
  const share = Math.min(Math.max((moment - from) / (to - from), 0), 1);
  return +((1000 * (position + share)) / days.length).toFixed(2);
}

// Times that lie too close to tell apart, each group as its first and its last.
function clusters(times, period) {
  const found = [];
  for (const time of times) {
    if (time - found.at(-1)?.[1] <= FINEST * (period.to - period.from)) found.at(-1)[1] = time;
    else found.push([time, time]);
  }
  return found;
}

// `layers` maps each class to the stretches of time that it covers. A line stands at the start of each of `starts`.
function track(layers, period) {
  const bar = (top) => (stretch) => {
    const [left, right] = stretch.map((moment) => across(moment, period));
    return right > left ? `M${left} ${top}H${right}V${16 - top}H${left}Z` : "";
  };
  const shapes = { longest: bar(6), typical: bar(3), band: bar(1), starts: ([at]) => `M${across(at, period)} 0V16` };
  return svg(
    "svg",
    { class: "strokes", viewBox: "0 0 1000 16", preserveAspectRatio: "none", "aria-hidden": true },
    Object.entries(layers).map(([name, stretches]) => {
      const d = stretches.map(shapes[name]).join("");
      return d && svg("path", { class: name, d });
    }),
  );
}

function marks(trigger, period) {
  const { typical, longest } = trigger;
  const own = clusters(firesIn(trigger, period), period);
  // A run from before the first day may reach into it. In a band, only the last run shows its length.
  const earlier = firesBetween(trigger, period.from - longest, period.from).at(-1);
  const lasts = [...(earlier ? [earlier] : []), ...own.map(([, last]) => last)];
  const lasting = (seconds) => (seconds ? lasts.map((last) => [last, last + seconds]) : []);
  const band = own.filter(([first, last]) => last > first);
  return track({ longest: lasting(longest), typical: lasting(typical), band, starts: own }, period);
}

function timesInWords(times, most, { clock }) {
  if (times.length <= most) return Array.from(times, (time) => clock(time).time).join(", ");
  return `${counted(times.length, "run")} from ${clock(times[0]).time} to ${clock(times.at(-1)).time}`;
}

// The marks with the times under each day, and the same in a sentence for a screen reader.
function timeline(trigger, period) {
  const all = firesIn(trigger, period);
  const byDay = period.days.map(({ from, to }) => all.filter((time) => from <= time && time < to));
  const said = byDay.map((times) => timesInWords(times, 12, period));
  if (!period.isWeek) return el("div.timeline.hours", {}, marks(trigger, period), el("div.times", {}, said));
  const labels = byDay.map((times, position) => {
    const label = times.length > 2 ? counted(times.length, "run") : said[position];
    return el("span", { "data-day": period.days[position].weekday, title: said[position] || null }, label);
  });
  const sentences = distinct(said.filter(Boolean)).map((words) => {
    const days = WEEKDAYS.filter((_, position) => said[position] === words);
    return `${days.length === 7 ? "Every day" : days.join(", ")}: ${words}. `;
  });
  return el(
    "div.timeline",
    {},
    marks(trigger, period),
    el("div.days", { "aria-hidden": true }, labels),
    el("span.spoken", {}, sentences),
  );
}

function axis(period) {
  const { days, clock, from, to } = period;
  const hours = () => upTo(8).map((part) => clock(from + (part * (to - from)) / 8).time);
  const labels = period.isWeek ? days.map(({ weekday, day }) => `${weekday} ${day}`) : hours();
  return el(
    "div.days",
    { "aria-hidden": true },
    labels.map((label) => el("span", {}, label)),
  );
}
