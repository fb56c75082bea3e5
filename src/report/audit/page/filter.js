// Picks the files and findings that a place asks for.

// An address may be typed as nm prints it, with zeros in front and no 0x.
function searchTerms(query = "") {
  return query.toLowerCase().split(/\s+/).filter(Boolean).map(text => {
    const digits = /^(?:0x)?([0-9a-f]+)$/.exec(text)?.[1];
    return {text, address: digits && BigInt("0x" + digits)};
  });
}

const searchable = (...parts) => parts.join("\n").toLowerCase();

function textOfKind(kind) {
  const {summary, language, source, toolchain} = kind.cause;
  return kind.text ??= searchable(kind.rule, kind.message, kind.suppressed, summary, language, source, toolchain);
}

function textOfDetails({file, index}) {
  const details = file.details.get(index);
  if (!details) return "";
  return details.text ??= searchable(details.function, details.function_demangled, sourceOf(details));
}

function liesAt(finding, wanted) {
  if (wanted === undefined || finding.kind.whole_file) return false;
  const {address, start} = placeOf(finding);
  return wanted === address || wanted === start;
}

function hasTerm(finding, {text, address}) {
  return textOfKind(finding.kind).includes(text) || textOfDetails(finding).includes(text) || liesAt(finding, address);
}

function kindFits(kind, {severity, rule, cause, reason}) {
  return (!severity || kind.severity === severity) && (!rule || kind.rule === rule) &&
    (!cause || kind.cause.shared.id === cause) && (!reason || kind.suppressed === reason);
}

// Apart from its findings. An input that could not be read is an error, and a warning about a file is a warning.
function fileFits(file, {severity, rule, cause, reason}) {
  const ownSeverity = file.status === "error" ? "error" : file.warning && "warning";
  return (!severity || severity === ownSeverity) && !rule && !cause && !reason;
}

// Open findings come worst first, and of the accepted ones those with a waiver.
function select(place) {
  const terms = searchTerms(place.q);
  const lists = {error: [], warning: [], note: [], waiver: [], baseline: []};
  const chosenFiles = [];

  for (const file of files) {
    if ((place.file && file.path !== place.file) || (place.package && file.package !== place.package)) continue;
    const text = searchable(file.path, file.message, file.warning);
    const otherTerms = terms.filter(term => !text.includes(term.text));
    const findings = file.findings.filter(finding =>
      kindFits(finding.kind, place) && otherTerms.every(term => hasTerm(finding, term)));
    for (const finding of findings) (lists[finding.kind.suppressed_by] ?? lists[finding.kind.severity]).push(finding);
    if (findings.length || (!otherTerms.length && fileFits(file, place))) chosenFiles.push(file);
  }
  const open = lists.error.concat(lists.warning, lists.note);
  return {files: chosenFiles, open, accepted: lists.waiver.concat(lists.baseline), causes: rankCauses(open)};
}

function rankCauses(findings) {
  return [...groupBy(findings, finding => finding.kind.cause.shared)].map(([cause, own]) =>
    ({cause, counts: tally(own), files: [...groupBy(own, finding => finding.file).keys()]})).sort(worstFirst);
}
