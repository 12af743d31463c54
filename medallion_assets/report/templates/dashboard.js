// Every `day` and `previous` is a position in DATA.starts, the first dates of the page's periods.
const PERIODS = ["day", "week", "month", "year"];
const DAYS_IN = { day: 1, week: 7, month: 30.5, year: 365.25 };
const MAX_POINTS = 140;
const TOP = 10;
const [INK, MUTED, LINE, ACCENT, PAPER] = ["ink", "muted", "line", "accent", "paper"].map((name) =>
  getComputedStyle(document.body).getPropertyValue(`--${name}`).trim());
const CONFIG = {
  font: getComputedStyle(document.body).fontFamily,
  view: { stroke: null },
  axis: {
    title: null, labelColor: MUTED, labelFontSize: 12, labelPadding: 6,
    gridColor: LINE, domainColor: LINE, tickColor: LINE,
  },
};
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const iso = (date) => date.toISOString().slice(0, 10);
// Dates are read as UTC throughout, so that the reader's own zone moves none.
const daysBetween = (a, b) => (Date.parse(b) - Date.parse(a)) / 864e5;
const steps = (dates) => dates.slice(1).map((date, at) => daysBetween(dates[at], date));
const counted = (rows) => `${number(rows)} ${rows === 1 ? "row" : "rows"}`;
const earlier = (a, b) => (a < b ? a : b);
const later = (a, b) => (a > b ? a : b);

function number(value, decimals = Number.isInteger(value) ? 0 : 2) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const tiny = value && Math.abs(value) < 0.01;
  return value.toLocaleString("en-US", tiny ? { maximumSignificantDigits: 2 } : digits);
}

function startOf(day, period) {
  if (period === "year") return `${day.slice(0, 4)}-01-01`;
  if (period === "month") return `${day.slice(0, 7)}-01`;
  const date = new Date(day);
  if (period === "week") date.setUTCDate(date.getUTCDate() - ((date.getUTCDay() + 6) % 7));
  return iso(date);
}

function endOf(day, period) {
  const date = new Date(startOf(day, period));
  if (period === "year") date.setUTCMonth(12, 0);
  if (period === "month") date.setUTCMonth(date.getUTCMonth() + 1, 0);
  if (period === "week") date.setUTCDate(date.getUTCDate() + 6);
  return date.getUTCFullYear() > 9999 ? "9999-12-31" : iso(date);
}

// Sums the cells by `groupOf(cell)`, passing over those for which it is undefined.
function totals(cells, groupOf) {
  const sums = new Map();
  cells.value.forEach((value, cell) => {
    const group = groupOf(cell);
    if (group !== undefined) sums.set(group, (sums.get(group) ?? 0) + value);
  });
  return sums;
}

// `groups[day]` names a run of days. A key counts where it was last seen outside that run.
function distinct(key, groups) {
  return totals(key, (cell) =>
    groups[key.previous[cell]] === groups[key.day[cell]] ? undefined : groups[key.day[cell]]);
}

// The dates that one line can show. A few that lie years from the rest would squeeze it to nothing.
function mainRun(dates) {
  const last = dates.length - 1;
  const middleHalf = daysBetween(dates[Math.ceil(last / 4)], dates[Math.floor(last * 0.75)]);
  const runs = [[]];
  dates.forEach((date, at) => {
    if (at && daysBetween(dates[at - 1], date) > Math.max(731, 4 * middleHalf)) runs.push([]);
    runs.at(-1).push(date);
  });
  return runs.sort((a, b) => b.length - a.length || rowsOn(b) - rowsOn(a))[0];
}

const ROWS = totals(DATA?.rows ?? { value: [] }, (cell) => DATA.starts[DATA.rows.day[cell]]);
const rowsOn = (dates) => dates.reduce((sum, date) => sum + ROWS.get(date), 0);

// The period that a date stands for: in a table of monthly totals, the 1st is the whole month.
function grainOf(dates) {
  const regular = (period) =>
    dates.length > 2 && new Set(dates.map((date) => startOf(date, period))).size === dates.length &&
    [startOf, endOf].some((edge) => new Set(dates.map((date) => daysBetween(date, edge(date, period)))).size === 1);
  return DATA.period === "day" ? ["year", "month", "week"].find(regular) ?? "day" : DATA.period;
}

// The periods that are cut short: by the first or last date, or by an unusual run of empty days.
function partPeriods(dates, period, grain) {
  const apart = steps(dates);
  const usual = [...apart].sort((a, b) => a - b)[apart.length >> 1] ?? 1;
  const [firsts, lasts] = [[dates[0]], [dates.at(-1)]];
  apart.forEach((days, at) => {
    if (days > 4 * usual) firsts.push(dates[at + 1]), lasts.push(dates[at]);
  });
  const cut = [
    ...firsts.filter((date) => startOf(date, grain) > startOf(date, period)),
    ...lasts.filter((date) => endOf(date, grain) < endOf(date, period)),
  ];
  if (DATA.period !== "day") { // of its days, the page knows the first and the last alone
    if (DATA.first > startOf(DATA.first, period)) cut.push(DATA.first);
    if (DATA.last < endOf(DATA.last, period)) cut.push(DATA.last);
  }
  return new Set(cut.map((date) => startOf(date, period)));
}

function line(chart, chosen, width) {
  const every = DATA.starts.filter((_, day) => chosen[day]);
  if (!every.length) return { spec: { data: { values: [] } } };
  const dates = mainRun(every);
  const isDrawn = (date) => dates[0] <= date && date <= dates.at(-1);
  const days = daysBetween(dates[0], dates.at(-1));
  const grain = grainOf(mainRun(DATA.starts));
  // A week can lie in two months, so weeks merge into nothing longer.
  const periods = grain === "week" ? ["week"] : PERIODS.slice(PERIODS.indexOf(grain));
  const period = periods.find((each) => days / DAYS_IN[each] < Math.min(MAX_POINTS, width / 3)) ?? periods.at(-1);
  const groups = DATA.starts.map((start) => (isDrawn(start) ? startOf(start, period) : undefined));
  const parts = partPeriods(dates, period, grain);
  const counts = chart.per === null ? null : distinct(DATA.keys[chart.per], groups);
  const name = { day: (d) => d, week: (d) => `Week of ${d}`, month: (d) => d.slice(0, 7), year: (d) => d.slice(0, 4) };
  const values = [...totals(chart, (cell) => groups[chart.day[cell]])]
    .filter(([start]) => !counts || counts.has(start))
    .map(([start, sum]) => ({ start, time: Date.parse(start), value: counts ? sum / counts.get(start) : sum }))
    .sort((a, b) => a.time - b.time);
  let gaps = false;
  values.forEach((point, at) => {
    const before = values[at - 1];
    const follows = before && daysBetween(endOf(before.start, period), point.start) === 1;
    gaps ||= before && !follows;
    point.part = parts.has(point.start);
    point.tip = `${name[period](point.start)}${point.part ? ` (part of the ${period})` : ""}: ${number(point.value)}`;
    // The points of one stretch are joined. One that is joined to none needs a dot to be seen.
    const joined = follows && !point.part && !before.part;
    point.stretch = joined ? before.stretch : at;
    point.dotted = !joined || values.length < 20;
    if (joined) before.dotted = point.dotted;
  });
  const room = Math.max(2, Math.floor(width / 110));
  const ticks = values.length <= room ? { values: values.map((each) => each.time) } : { tickCount: room };
  const format = period === "year" ? "%Y" : days > 240 || period === "month" ? "%b %Y" : "%-d %b";
  const y = { field: "value", type: "quantitative", stack: null, axis: { domain: false, ticks: false, tickCount: 5, format: ",~r" } };
  const detail = { field: "stretch" };
  const opacity = { condition: [{ param: "hovered", empty: false, value: 1 }, { test: "datum.dotted", value: 1 }], value: 0 };
  const fill = { condition: { test: "datum.part", value: PAPER }, value: ACCENT };
  const hovered = { name: "hovered", select: { type: "point", on: "pointerover", clear: "pointerout", encodings: ["x"] } };
  const spec = {
    height: 250,
    data: { values },
    encoding: {
      x: { field: "time", type: "temporal", scale: { type: "utc" }, axis: { grid: false, format, labelSeparation: 10, ...ticks } },
    },
    layer: [
      { mark: { type: "area", color: ACCENT, opacity: 0.08 }, encoding: { y, detail } },
      { mark: { type: "line", color: ACCENT, strokeWidth: 2, strokeJoin: "round" }, encoding: { y, detail } },
      { mark: { type: "point", stroke: ACCENT, strokeWidth: 1.5, size: 40 }, encoding: { y, opacity, fill } },
      // Unseen strips catch the pointer: under `nearest`, tooltips lose their fields.
      {
        params: [hovered],
        mark: { type: "rule", opacity: 0, strokeWidth: Math.min(36, width / (1 + days / DAYS_IN[period])) },
        encoding: { tooltip: { field: "tip" } },
      },
    ],
  };
  const far = every.filter((date) => !isDrawn(date));
  const farDates = far.length > 3 ? `${far[0]}, ${far.at(-1)} and ${number(far.length - 2)} other dates` : far.join(", ");
  const caption = [
    `${counts ? "Average" : "Total"} for each ${period}`,
    gaps && `A gap is a ${period} with ${counts ? "nothing to average" : "no rows"}`,
    values.some((each) => each.part) && `A hollow dot covers only part of its ${period}`,
    far.length && `Too far off to draw, but counted in cards and bars: ${counted(rowsOn(far))} dated ${farDates}`,
  ];
  return { spec, caption: caption.filter(Boolean).join(". ") };
}

function bars(chart, chosen, width, expanded) {
  const ranked = [...totals(chart, (cell) => chosen[chart.day[cell]] && chart.label[cell])]
    .sort((a, b) => b[1] - a[1] || a[0] - b[0]);
  const decimals = chart.value.every(Number.isInteger) ? 0 : 2;
  const values = ranked.slice(0, expanded ? Infinity : TOP).map(([position, value], rank) => {
    const [label, figure] = [chart.labels[position] || "(none)", number(value, decimals)];
    return { rank, value, label, figure, tip: `${label}: ${figure}` };
  });
  const text = { type: "text", fontSize: 13, dy: -8 };
  const limit = width - 16 - 8 * Math.max(0, ...values.map((each) => each.figure.length));
  const spec = {
    height: values.length * 36,
    data: { values },
    encoding: { y: { field: "rank", type: "ordinal", axis: null }, tooltip: { field: "tip" } },
    layer: [
      {
        mark: { type: "bar", color: ACCENT, height: 8, yOffset: 7, cornerRadius: 2 },
        encoding: { x: { field: "value", type: "quantitative", axis: null, scale: { nice: false } } },
      },
      { mark: { ...text, x: 0, align: "left", color: INK, limit }, encoding: { text: { field: "label" } } },
      { mark: { ...text, x: "width", align: "right", color: MUTED }, encoding: { text: { field: "figure" } } },
    ],
  };
  const cut = ` Only the ${chart.labels.length} largest over all dates are in this page; ${number(chart.cut)} more are left out.`;
  const caption = values.length < ranked.length ? `Top ${TOP} of ${ranked.length}` : `All ${ranked.length}`;
  const toggle = ranked.length > TOP && (expanded ? `Show the top ${TOP}` : `Show all ${ranked.length}`);
  return { spec, toggle, caption: chart.cut ? `${caption}.${cut}` : caption };
}

const drawn = [];

async function drawChart(panel, position, chosen) {
  const [chart, target, button] = [DATA.charts[position], one(".chart", panel), one("button", panel)];
  const width = target.clientWidth;
  const { spec, caption, toggle } = (chart.labels ? bars : line)(chart, chosen, width, panel.matches(".expanded"));
  const empty = !spec.data.values.length;
  one(".caption", panel).textContent = empty && !chart.cut ? "Nothing in these dates" : caption;
  Object.assign(button, { hidden: !toggle, textContent: toggle || "" });
  drawn[position]?.finalize();
  if (empty) return target.replaceChildren();
  const sized = { ...spec, width, padding: 0, autosize: { type: "fit-x" }, config: CONFIG };
  drawn[position] = await vegaEmbed(target, sized, { actions: false, renderer: "svg" });
}

async function draw() {
  const [asked, until] = [one("#from").value || DATA.first, one("#to").value || DATA.last];
  const from = later(startOf(later(asked, DATA.first), DATA.period), DATA.first);
  const to = earlier(endOf(earlier(until, DATA.last), DATA.period), DATA.last);
  const some = asked <= until && asked <= DATA.last && until >= DATA.first;
  const firstStart = startOf(from, DATA.period);
  const chosen = DATA.starts.map((start) => (some && firstStart <= start && start <= to) || undefined);
  const rows = totals(DATA.rows, (cell) => chosen[DATA.rows.day[cell]]).get(true) ?? 0;
  one("#range").textContent =
    rows ? `${from} to ${to} · ${counted(rows)}`
    : asked > until ? "The first date is after the last."
    : `No rows in these dates. The data runs from ${DATA.first} to ${DATA.last}.`;
  all(".count").forEach((count, card) => {
    count.textContent = number(distinct(DATA.keys[DATA.cards[card]], chosen).get(true) ?? 0);
  });
  await Promise.all(all(".charts .panel").map((panel, position) => drawChart(panel, position, chosen)));
}

// One drawing at a time, and none that a later change has overtaken.
let [queue, latest] = [Promise.resolve(), 0];

function redraw() {
  const own = ++latest;
  document.body.ariaBusy = "true";
  queue = queue.then(async () => {
    await new Promise((done) => setTimeout(done)); // a reset changes the inputs after its event
    if (own === latest) await draw().catch(reportError);
    if (own === latest) document.body.ariaBusy = "false";
  });
}

if (one("#filter")) {
  one("#filter").oninput = one("#filter").onreset = redraw;
  for (const button of all(".charts button")) {
    button.onclick = () => {
      button.parentElement.classList.toggle("expanded");
      redraw();
    };
  }
  let width;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width !== width) redraw();
    width = contentRect.width;
  }).observe(one(".charts"));
}
