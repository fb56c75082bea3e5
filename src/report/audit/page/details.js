// All that is known about the one file, cause or finding that the reader has chosen.

const MOST_RANGES_SHOWN = 8;

function fileCard(file) {
  return card([code(file.path), " ", element("span.badges", badgesOfFiles([file], file.counts))], aboutFile(file),
    file.machine && remark(`Machine: ${file.machine}.`, file.build_id && [" Build id: ", code(file.build_id)]));
}

// What one file shows of a cause that others may share.
function evidenceOf(cause) {
  const owner = ["source", "language", "toolchain"].filter(key => cause[key]).map(key => `${key} ${cause[key]}`);
  const ranges = cause.ranges.slice(0, MOST_RANGES_SHOWN).map(({section, start, end}) =>
    `${located({section, address: start})} to ${end}`);
  const hidden = cause.ranges.length - ranges.length;
  return [
    owner.length > 0 && element("p", cause.guessed ? "Probable owner: " : "Owner: ", owner.join(", ")),
    cause.evidence && remark(cause.evidence),
    ranges.length > 0 && remark(`${count(cause.functions, "function")}, in `, code(ranges.join(", ")),
      hidden > 0 && ` and ${hidden} more`),
  ];
}

function causeCard(place, chosenFiles) {
  const sightings = chosenFiles.flatMap(file =>
    file.causes.filter(cause => cause.shared.id === place.cause).map(cause => ({file, cause})));
  const sightingRow = ({file, cause}) => row(fileLink(file), null, evidenceOf(cause));
  return sightings.length > 0 && card(sightings[0].cause.summary, element("p.remedy", sightings[0].cause.remedy),
    pagedList("sightings", sightings, sightingRow, 3));
}

function listingOf(finding, tone) {
  const witnessed = new Set(finding.witness.map(located));
  const follows = (line, earlier) => BigInt(earlier.address) + BigInt(earlier.size) === BigInt(line.address);
  return element("pre", finding.code.map((line, index) => {
    const where = located(line);
    const [mark, kind] = where === located(finding) ? [">", "div." + tone] : witnessed.has(where) ? ["*", "div.note"]
      : [" ", "div"];
    const hasGap = index > 0 && !follows(line, finding.code[index - 1]);
    return [hasGap && element("div.muted", "  ..."), element(kind, `${mark} ${where}:  ${line.text}`)];
  }));
}

function ruleCard(rule) {
  const example = (title, text) => text && element("div", element("h3", title), element("pre", text));
  return card(["What ", code(rule.id), " means"], element("p", rule.meaning),
    element("div.columns", example("Bad", rule.bad), example("Good", rule.good)));
}

// `key` is the position of the file in the report and that of the finding in the file, as in "3.14".
function findingWithKey(key) {
  const [file, index] = key.split(".").map(Number);
  return report.files[file]?.findings[index];
}

function drawFinding(finding) {
  const full = inFull(finding);
  const {cause} = full;
  const steps = full.witness.map(step => element("p", code(located(step)), ` ${step.message}${sourceOf(step)}`));
  return [
    card([full.message, " ", findingBadge(finding)],
      element("p.where", link(placeOfFile(finding.file), code(whereIs(finding)))),
      isAccepted(finding) && element("p", `Accepted by the ${full.suppressed_by}: ${full.suppressed}`),
      steps.length > 0 && [element("h3", "How it comes about"), steps],
      full.code && [element("h3", "Code"), listingOf(full, toneOf(finding))],
      element("h3", "Its cause"),
      element("p", link({view: isAccepted(finding) ? "accepted" : "findings", cause: cause.shared.id}, cause.summary)),
      evidenceOf(cause), element("h3", "How to mend it"), element("p.remedy", cause.remedy)),
    rules.has(full.rule) && ruleCard(rules.get(full.rule)),
  ];
}
