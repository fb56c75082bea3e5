// The views that list causes, files and findings. Each gets the place, and what select() has picked for it.

const FILE_ORDERS = new Map([
  ["name", (left, right) => left.path.localeCompare(right.path, "en", {numeric: true})],
  ["coverage", (left, right) => coverageForSorting(left) - coverageForSorting(right)],
]);

const coverageForSorting = file => percentChecked(file.coverage ?? {}) ?? 0;
const binaries = chosen => chosen.files.filter(file => !isHarmless(file));

function unreadableCard(chosen) {
  return listCard("unreadable", "Inputs that could not be read",
    chosen.files.filter(file => file.status === "error"), fileRow);
}

function acceptedCard(place, chosen) {
  return listCard("accepted", "Accepted findings", chosen.accepted, finding => findingRow(finding, place));
}

function drawCauses(place, chosen) {
  return [unreadableCard(chosen), listCard("causes", "Causes", chosen.causes, cause => causeRow(cause, place))];
}

function drawFiles(place, chosen) {
  const sorted = binaries(chosen).sort(FILE_ORDERS.get(place.sort) ?? (() => 0));
  return [listCard("files", "Files", sorted, fileRow)];
}

// A search shows all that it finds, so that nobody has to guess in which view to look.
function drawFindings(place, chosen) {
  const readable = chosen.files.filter(file => file.status !== "error");
  return [
    unreadableCard(chosen),
    listCard("findings", "Findings", chosen.open, finding => findingRow(finding, place)),
    place.q && [acceptedCard(place, chosen), listCard("files", "Files", readable, fileRow)],
  ];
}

function drawAccepted(place, chosen) {
  const waived = chosen.accepted.filter(finding => finding.kind.suppressed_by === "waiver");
  const inUse = [...groupBy(waived, finding => finding.kind.suppressed)];
  const terms = searchTerms(place.q);
  const unused = (report.unused_waivers ?? []).filter(waiver =>
    terms.every(term => searchable(waiver.text).includes(term.text)));

  const waiverRow = ([reason, findings]) => row(link({...place, reason}, reason),
    badge("accepted", count(findings.length, "finding")),
    remark(listed([...groupBy(findings, finding => finding.kind.rule).keys()])));
  const unusedRow = waiver => row(code(waiver.text),
    waiver.expired ? badge("warning", "expired") : badge("idle", "unused"), remark(`${waiver.path}, line ${waiver.line}`));
  return [
    listCard("waivers", "Waivers in use", inUse, waiverRow),
    !place.reason && listCard("unused", "Waivers that accept nothing", unused, unusedRow),
    acceptedCard(place, chosen),
  ];
}

const isPartlyChecked = file => file.unchecked.length > 0;

// What a reader who trusts the verdict should know about.
function countUnchecked(chosen) {
  const lacksChecking = file => file.status === "error" || isUnaudited(file) || isPartlyChecked(file) || file.warning;
  return chosen.files.filter(lacksChecking).length;
}

function unauditedRow(file) {
  const findings = file.findings.filter(({kind}) => ["gate/unaudited", "gate/vanished"].includes(kind.rule));
  return row(fileLink(file), findings.map(findingBadge), findings.map(({kind}) => remark(kind.message)));
}

function partlyCheckedRow(file) {
  const reasons = [...groupBy(file.unchecked, range => range.reason)].map(([reason, ranges]) => {
    const bytes = ranges.reduce((sum, range) => sum + range.size, 0);
    return remark(reason, bytes > 0 && ` (${count(bytes, "byte")} in ${count(ranges.length, "place")})`);
  });
  const percent = percentChecked(file.coverage);
  return row(link({view: "unchecked", file: file.path}, code(file.path)),
    percent !== null && badge("idle", `${percent}% checked`), reasons);
}

function drawUnchecked(place, chosen) {
  const ranges = place.file ? chosen.files.flatMap(file => file.unchecked).filter(range => range.size) : [];
  const rangeRow = range => row([code(located(range)), " ", range.reason], badge("idle", count(range.size, "byte")));
  return [
    unreadableCard(chosen),
    listCard("unaudited", "Possible code that was not audited", chosen.files.filter(isUnaudited), unauditedRow),
    listCard("warned", "Files whose debug data could not be used", chosen.files.filter(file => file.warning), fileRow),
    listCard("partly", "Files that were checked in part", chosen.files.filter(isPartlyChecked), partlyCheckedRow),
    listCard("ranges", "Code that was not checked", ranges, rangeRow),
    listCard("skipped", "Skipped, since they hold no code", chosen.files.filter(isHarmless), fileRow),
  ];
}

const VIEWS = [
  {name: "", title: "Overview", draw: drawOverview},
  {name: "causes", title: "Causes", draw: drawCauses, count: chosen => chosen.causes.length},
  {name: "files", title: "Files", draw: drawFiles, count: chosen => binaries(chosen).length},
  {name: "findings", title: "Findings", draw: drawFindings, count: chosen => chosen.open.length},
  {name: "accepted", title: "Accepted", draw: drawAccepted, count: chosen => chosen.accepted.length},
  {name: "unchecked", title: "Not checked", draw: drawUnchecked, count: countUnchecked},
];
