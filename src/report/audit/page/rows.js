// The rows that stand for a file, a package, a cause or a finding.

const placeOfFile = file => ({view: "causes", file: file.path});
const fileLink = file => link(placeOfFile(file), code(file.path));

function countBadges(counts) {
  return [
    counts.unreadable > 0 && badge("error", `${grouped(counts.unreadable)} unreadable`),
    SEVERITIES.map(severity => counts[severity] > 0 && badge(severity, count(counts[severity], severity))),
    counts.accepted > 0 && badge("accepted", `${grouped(counts.accepted)} accepted`),
  ];
}

// For files that have no finding to show: no word of praise unless some check judged them.
function quietBadge(group) {
  if (group.every(file => file.status === "skipped")) return badge("idle", "skipped");
  const wasJudged = group.some(file => checkNames.some(check => applies(file, check)));
  return wasJudged ? badge("clean", "no findings") : badge("idle", "no check applied");
}

function badgesOfFiles(group, counts) {
  return Object.values(counts).some(Boolean) ? countBadges(counts) : quietBadge(group);
}

function describeChecks(file) {
  const names = status => checkNames.filter(check => file.checks[check] === status);
  return STATUSES.filter(status => names(status).length).map(status => `${status}: ${names(status).join(", ")}`)
    .join("; ");
}

function aboutFile(file) {
  if (file.status !== "checked") return remark(file.message);
  return [
    remark(describeCoverage(file.coverage), " ", describeChecks(file)),
    file.warning && element("p", badge("warning"), " ", file.warning),
  ];
}

function fileRow(file) {
  return row(fileLink(file), badgesOfFiles([file], file.counts), aboutFile(file));
}

function packageRow({name, members, counts}) {
  const isLoose = members.length === 1 && members[0].path === name;
  const checked = members.filter(file => file.status === "checked").length;
  const title = isLoose ? fileLink(members[0])
    : [link({view: "files", package: name}, code(name)), " ", element("span.aside", count(checked, "file"))];
  return row(title, badgesOfFiles(members, counts), isLoose && members[0].message && remark(members[0].message));
}

function causeRow({cause, counts, files: affected}, place) {
  const others = affected.length > 1 && ` and ${count(affected.length - 1, "other file")}`;
  return row(link({...filtersOf(place), view: "findings", cause: cause.id}, cause.summary), countBadges(counts),
    remark(code(affected[0].path), others), element("p.remedy", cause.remedy));
}

function findingBadge(finding) {
  const {severity, suppressed_by} = finding.kind;
  return isAccepted(finding) ? badge("accepted", `${suppressed_by === "waiver" ? "waived" : "known"} ${severity}`)
    : badge(severity);
}

function whereIs(finding) {
  const full = inFull(finding);
  return finding.file.path + (full.address ? `:${located(full)} in ${functionName(full)}${sourceOf(full)}` : "");
}

function findingRow(finding, place) {
  const {message, rule, suppressed, suppressed_by} = finding.kind;
  const target = {...place, finding: `${finding.file.number}.${finding.index}`};
  return row([link(target, message), " ", element("code.aside", rule)], findingBadge(finding),
    element("p.where", code(whereIs(finding))), suppressed_by === "waiver" && remark("Waived: ", suppressed));
}
