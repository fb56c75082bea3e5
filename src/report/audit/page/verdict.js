// The top of the page: whether the run passed and why, and what it was asked to do.

const MOST_INPUTS_SHOWN = 3;

function describeFaults() {
  const {files: statuses, findings} = report.totals;
  const faulty = files.filter(file => file.counts.error || file.counts.warning).length;
  const kind = report.baseline ? "new " : "";
  const faults = listed(["error", "warning"].map(severity =>
    findings[severity] && count(findings[severity], kind + severity)));
  return faults ? `${faults} in ${count(faulty, "file")}, of ${grouped(statuses.checked)} checked.`
    : `No ${kind}errors or warnings in ${count(statuses.checked, "file")}.`;
}

// It fails exactly when the exit code is not 0.
function reachVerdict() {
  const {files: statuses, findings} = report.totals;
  const passesWarnings = report.fail_on === "error";

  if (statuses.error) {
    const unreadable = `${count(statuses.error, "input")} could not be read. `;
    return ["error", "Failed", unreadable + (statuses.checked || findings.error ? describeFaults() : "")];
  }
  if (findings.error || (findings.warning && !passesWarnings)) return ["error", "Failed", describeFaults()];
  if (!files.some(file => checkNames.some(check => applies(file, check)))) {
    return ["warning", "Nothing was checked", "None of the checks applied to any file."];
  }
  return ["clean", "Passed", describeFaults() + (findings.warning ? " With --fail-on error, warnings pass." : "")];
}

// What the verdict alone would hide.
function listCaveats() {
  const {baseline, totals} = report;
  const unaudited = files.filter(isUnaudited).length;
  const warned = files.filter(file => file.warning).length;
  const waived = totals.findings.suppressed - (baseline?.known ?? 0);
  const expired = (report.unused_waivers ?? []).filter(waiver => waiver.expired).length;
  return [
    report.shard && `This is only shard ${report.shard.index} of ${report.shard.count}.`,
    describeCoverage(totals.coverage),
    unaudited && link({view: "unchecked"}, `${count(unaudited, "file")} may hold code that was not audited.`),
    warned && link({view: "unchecked"}, `The debug data of ${count(warned, "file")} could not be used.`),
    baseline && `Findings of any severity against the baseline: ${grouped(baseline.new)} new, ` +
      `${grouped(baseline.known)} known, ${grouped(baseline.mended)} mended.`,
    waived && link({view: "accepted"}, `${count(waived, "finding")} ${baseline ? "waived" : "accepted"}.`),
    expired && link({view: "accepted"}, `${count(expired, "waiver")} expired.`),
  ].filter(Boolean);
}

function describeRun() {
  if (!report.run) return `Written by elfvet ${report.version}, from a report that does not name its inputs.`;
  const {inputs, options} = report.run;
  const settings = [...options, report.fail_on ? `--fail-on ${report.fail_on}` : ""].join(" ").trim();
  const names = inputs.length > MOST_INPUTS_SHOWN ? count(inputs.length, "input") : code(inputs.join(" "));
  const summary = [`elfvet ${report.version} audited `, inputs.length ? names : "these files",
    settings ? [" with ", code(settings)] : " with no options"];
  if (inputs.length <= MOST_INPUTS_SHOWN) return summary;
  return element("details", element("summary", summary), element("pre", inputs.map(visible).join("\n")));
}

function showVerdict() {
  const [tone, word, reason] = reachVerdict();
  byId("top").className = "card " + tone;
  fill(byId("verdict"), word);
  fill(byId("reason"), reason);
  fill(byId("caveats"), listCaveats().map(caveat => [element("span", caveat), " "]));
  fill(byId("run"), describeRun());
}
