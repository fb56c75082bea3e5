// Reads the report that html_writer.c has put in the page, and ranks what is in it.

const SEVERITIES = ["error", "warning", "note"];
const STATUSES = ["findings", "absent", "incomplete", "clean"];

const [explanations, report] = JSON.parse(byId("data").textContent);
const rules = new Map(explanations.rules.map(rule => [rule.id, rule]));

const isAccepted = finding => "suppressed" in finding.kind;
const toneOf = finding => isAccepted(finding) ? "accepted" : finding.kind.severity;
const applies = (file, check) => STATUSES.includes(file.checks?.[check]);

function tally(findings) {
  const counts = {error: 0, warning: 0, note: 0, accepted: 0};
  for (const finding of findings) counts[toneOf(finding)]++;
  return counts;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function worstFirst({counts: left}, {counts: right}) {
  return (right.unreadable ?? 0) - (left.unreadable ?? 0) ||
    right.error - left.error || right.warning - left.warning || right.note - left.note;
}

// A cause that many files share, such as a missing linker option, is one thing to mend.
const causesByText = new Map();

function shareCause(cause) {
  const text = JSON.stringify([cause.check, cause.summary, cause.remedy, cause.language, cause.source]);
  if (!causesByText.has(text)) causesByText.set(text, {...cause, id: String(causesByText.size)});
  cause.shared = causesByText.get(text);
}

function prepareFile(file, number) {
  file.number = number;
  file.package = file.path.split("!")[0];
  file.kinds = file.packed_findings.kinds;
  file.details = new Map(file.packed_findings.details);
  file.causes.forEach(shareCause);
  for (const kind of file.kinds) kind.cause = file.causes[kind.cause];
  file.findings = unpackFindings(file, file.packed_findings);
  file.unchecked = unpackRanges(file.packed_unchecked);
  file.counts = {...tally(file.findings), unreadable: Number(file.status === "error")};
}

report.files.forEach(prepareFile);
const files = [...report.files].sort((left, right) =>
  worstFirst(left, right) || (left.status === "skipped") - (right.status === "skipped"));
const checkNames = [...new Set(files.flatMap(file => Object.keys(file.checks ?? {})))];
const hasRule = (file, id) => file.kinds.some(kind => kind.rule === id);
const isUnaudited = file => hasRule(file, "gate/unaudited") || hasRule(file, "gate/vanished");
// Text and data.
const isHarmless = file => file.status === "skipped" && !isUnaudited(file);
