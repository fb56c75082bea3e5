
"use strict";
// Names come from untrusted files, so they reach the page only through element(), as text.

const STATUSES = ["findings", "absent", "incomplete", "clean"];
const SEVERITIES = ["error", "warning", "note"];

const [explanations, report] = JSON.parse(document.getElementById("data").textContent);
const rules = new Map(explanations.rules.map(rule => [rule.id, rule]));
const checked = report.files.filter(file => file.status === "checked");
const checkNames = [...new Set(checked.flatMap(file => Object.keys(file.checks)))]
  .filter(name => checked.some(file => applies(file, name)));
const view = {file: null, column: 1, descending: true};

const byId = id => document.getElementById(id);
const grouped = number => number.toLocaleString("en");
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

function applies(file, check) {
  return STATUSES.includes(file.checks[check]);
}

// Characters that could hide or reorder the text around them are spelled out.
function visible(text) {
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    character => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"));
}

// `kind` is a tag with classes, such as "span.badge.error".
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  node.className = classes.join(" ");
  for (const child of children.flat()) {
    if (child) node.append(typeof child === "string" ? visible(child) : child);
  }
  return node;
}

function link(content, onClick) {
  const button = element("button.link", content);
  button.addEventListener("click", onClick);
  return button;
}

const badge = (tone, text = tone) => element(`span.badge.${tone}`, text);
const address = place => (place.section ? place.section + "+" : "") + place.address;
const source = place => place.source ? ` (${place.source.file}:${place.source.line})` : "";
const tone = finding => "suppressed" in finding ? "suppressed" : finding.severity;

// Rounded down, so that 100% means all of it.
function percentChecked(coverages) {
  const code = sum(coverages, coverage => coverage.code_bytes);
  return code ? Math.floor(sum(coverages, coverage => coverage.checked_bytes) * 10000 / code) / 100 : 100;
}

// Totals and charts

function showTotals() {
  const {files, findings, coverage} = report.totals;
  const failed = files.error + findings.error + findings.warning > 0;
  const tile = (label, count, color) =>
    element(count && color ? `div.card.${color}` : "div.card", element("strong", grouped(count)), label);

  byId("verdict").className = "badge " + (failed ? "error" : "clean");
  byId("verdict").textContent = failed ? "failed" : "passed";
  byId("version").textContent = (report.shard ? `shard ${report.shard.index}/${report.shard.count}, ` : "") +
    "elfvet " + report.version;
  byId("totals").append(
    tile("errors", findings.error, "error"),
    tile("warnings", findings.warning, "warning"),
    tile("notes", findings.note, "note"),
    tile("suppressed", findings.suppressed),
    tile("files checked", files.checked),
    tile("files skipped", files.skipped),
    tile("bad inputs", files.error, "error"),
    tile("coverage", files.checked ? percentChecked([coverage]) + "%" : "0%"));
}

// `parts` are [tone, count] pairs; a count of `full` fills the width.
function bar(parts, full) {
  return element("div.bar", parts.filter(([, count]) => count).map(([color, count]) => {
    const part = element(`span.${color}`);
    part.style.width = 100 * count / full + "%";
    part.title = `${color}: ${grouped(count)}`;
    return part;
  }));
}

function showCheckCharts() {
  for (const name of checkNames) {
    const files = checked.filter(file => applies(file, name));
    const parts = STATUSES.map(status => [status, sum(files, file => file.checks[name] === status)]);
    const percent = percentChecked(files.map(file => file.coverage));
    byId("check-chart").append(element("code", name), bar(parts, files.length),
      element("span.number", `${grouped(parts.at(-1)[1])} of ${grouped(files.length)} clean`));
    byId("coverage-chart").append(element("code", name),
      bar([["checked", percent], ["unchecked", 100 - percent]], 100), element("span.number", percent + "%"));
  }
  byId("legend").append(...STATUSES.map(status => badge(status)));
}

function showRuleChart() {
  const byRule = new Map();
  for (const finding of report.files.flatMap(file => file.findings)) {
    if (!byRule.has(finding.rule)) byRule.set(finding.rule, []);
    byRule.get(finding.rule).push(finding);
  }
  const ranked = [...byRule].sort(([, left], [, right]) => right.length - left.length);
  for (const [id, findings] of ranked) {
    const parts = [...SEVERITIES, "suppressed"].map(kind => [kind, sum(findings, each => tone(each) === kind)]);
    const chooseRule = () => { byId("rule").value = id; refresh(); };
    byId("rule-chart").append(link(element("code", id), chooseRule), bar(parts, ranked[0][1].length),
      element("span.number", grouped(findings.length)));
    byId("rule").append(new Option(visible(id), id));
  }
  if (!ranked.length) byId("rule-chart").append(element("span.muted", "No findings."));
}

function showUnusedWaivers() {
  for (const waiver of report.unused_waivers ?? []) {
    byId("waivers").hidden = false;
    byId("waivers").append(element("p", element("code", `${waiver.path}:${waiver.line}: ${waiver.text}`)));
  }
}

// Lists

// Draws a page at a time, so that the length of a report does not slow the filters.
function showList(id, items, pageSize, draw) {
  const [count, list, more] = [".count", ".items", ".more"].map(part => byId(id).querySelector(part));
  more.onclick = () => {
    const start = list.childElementCount;
    list.append(...items.slice(start, start + Math.max(pageSize, start)).map(draw));
    const shown = list.childElementCount;
    more.hidden = shown === items.length;
    count.textContent = more.hidden ? grouped(shown) : `${grouped(shown)} of ${grouped(items.length)}`;
  };
  list.replaceChildren();
  more.onclick();
}

function countColumn(title, severity) {
  const value = row => sum(row.findings, finding => tone(finding) === severity);
  return {title, numeric: true, value, cell: row => value(row) > 0 && badge(severity, grouped(value(row)))};
}

function checkColumn(name) {
  return {
    title: name,
    value: ({file}) => applies(file, name) ? STATUSES.length - STATUSES.indexOf(file.checks[name]) : 0,
    cell: ({file}) => applies(file, name) && badge(file.checks[name]),
  };
}

const columns = [
  {title: "File", value: ({file}) => file.path, cell: ({file}) => link(element("code", file.path), () => choose(file))},
  countColumn("Errors", "error"),
  countColumn("Warnings", "warning"),
  countColumn("Notes", "note"),
  {
    title: "Checked",
    numeric: true,
    value: ({file}) => percentChecked([file.coverage]),
    cell: ({file}) => percentChecked([file.coverage]) + "%",
  },
  ...checkNames.map(checkColumn),
];

function choose(file) {
  view.file = file;
  refresh();
}

function drawFile(row) {
  const {file} = row;
  if (file.status === "checked") {
    return element("tr", columns.map(column => element(column.numeric ? "td.number" : "td", column.cell(row))));
  }
  const reason = element("td", badge(file.status), " " + file.message);
  reason.colSpan = columns.length - 1;
  return element("tr", element("td", element("code", file.path)), reason);
}

function showHeadings() {
  byId("files").querySelector("thead tr").append(...columns.map((column, index) =>
    element(column.numeric ? "th.number" : "th", link(column.title, () => {
      view.descending = view.column === index ? !view.descending : index > 0;
      view.column = index;
      refresh();
    }))));
}

// Files that could not be read stay on top, and skipped ones at the bottom.
function sorted(rows) {
  const rank = row => ["error", "checked", "skipped"].indexOf(row.file.status);
  const sign = view.descending ? -1 : 1;
  for (const row of rows) {
    row.key = row.file.status === "checked" ? columns[view.column].value(row) : row.file.path;
  }
  byId("files").querySelectorAll("th").forEach((heading, index) => heading.setAttribute("aria-sort",
    index !== view.column ? "none" : view.descending ? "descending" : "ascending"));
  return rows.sort((left, right) =>
    rank(left) - rank(right) || sign * ((left.key > right.key) - (left.key < right.key)));
}

function functionName(finding) {
  return finding.function_demangled ?? finding.function ?? `the function at ${finding.function_address}`;
}

function drawCode(finding) {
  const witnessed = new Set(finding.witness.map(address));
  const follows = (line, earlier) => BigInt(earlier.address) + BigInt(earlier.size) === BigInt(line.address);
  return element("pre", finding.code.flatMap((line, index) => {
    const where = address(line);
    const kind = where === address(finding) ? "div.error" : witnessed.has(where) ? "div.note" : "div";
    const gap = index > 0 && !follows(line, finding.code[index - 1]);
    return [gap && element("div.muted", "..."), element(kind, `${where}:  ${line.text}`)];
  }));
}

function drawRule(rule) {
  const example = (title, code) => code && element("div", element("h3", title), element("pre", code));
  return [
    element("h3", "What it means"), element("p", rule.meaning),
    element("div.examples", example("Bad", rule.bad), example("Good", rule.good)),
    element("h3", "How to mend it"), element("p", rule.remedy),
  ];
}

function drawDetails(finding) {
  const steps = finding.witness.map(step =>
    element("p", element("code", address(step)), ` ${step.message}${source(step)}`));
  return element("div.body",
    "suppressed" in finding && element("p", `Suppressed (${finding.suppressed_by}): ${finding.suppressed}`),
    steps.length > 0 && [element("h3", "Witness"), ...steps],
    finding.code && [element("h3", "Code"), drawCode(finding)],
    rules.has(finding.rule) && drawRule(rules.get(finding.rule)));
}

function drawFinding([file, finding]) {
  const where = finding.address ? `:${address(finding)} in ${functionName(finding)}${source(finding)}` : "";
  return element("details.finding",
    element("summary", badge(tone(finding)), ` ${finding.message} `, element("code.muted", `[${finding.rule}]`),
      element("code.where", file.path + where)),
    drawDetails(finding));
}

function drawUnchecked(range) {
  return element("p", element("code", address(range)), ` ${range.reason} (${grouped(range.size)} bytes)`);
}

// Filters

function searchText(finding) {
  finding.searchText ??= [finding.rule, finding.message, finding.function, finding.function_demangled,
    finding.address, finding.source?.file].join(" ").toLowerCase();
  return finding.searchText;
}

// The files that pass the filters, each with its findings that do.
function filteredRows() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const [rule, severity] = [byId("rule").value, byId("severity").value];
  const [withSuppressed, withSkipped] = [byId("suppressed").checked, byId("skipped").checked];

  return (view.file ? [view.file] : report.files).flatMap(file => {
    const otherWords = words.filter(word => !file.path.toLowerCase().includes(word));
    const findings = file.findings.filter(finding =>
      (!rule || finding.rule === rule) && (!severity || finding.severity === severity) &&
      (withSuppressed || !("suppressed" in finding)) &&
      otherWords.every(word => searchText(finding).includes(word)));
    const wantedItself = !rule && !severity && !otherWords.length && (withSkipped || file.status !== "skipped");
    return findings.length || wantedItself ? [{file, findings}] : [];
  });
}

function refresh() {
  const rows = sorted(filteredRows());
  byId("chosen-file").hidden = !view.file;
  byId("chosen-file").textContent = visible(`${view.file?.path} \u00d7`);
  byId("unchecked").hidden = !view.file?.unchecked.length;
  showList("files", rows, 15, drawFile);
  showList("unchecked", view.file?.unchecked ?? [], 10, drawUnchecked);
  showList("findings", rows.flatMap(row => row.findings.map(finding => [row.file, finding])), 100, drawFinding);
}

showTotals();
showCheckCharts();
showRuleChart();
showUnusedWaivers();
showHeadings();
byId("filters").addEventListener("input", refresh);
byId("chosen-file").addEventListener("click", () => choose(null));
refresh();
