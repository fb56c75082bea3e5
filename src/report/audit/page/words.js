// Spells numbers and places.

const grouped = number => number.toLocaleString("en");
const count = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const listed = words => new Intl.ListFormat("en-GB").format(words.filter(Boolean));
const hex = number => "0x" + BigInt.asUintN(64, number).toString(16);
const located = place => (place.section ? place.section + "+" : "") + place.address;
const sourceOf = place => place.source ? ` (${place.source.file}:${place.source.line})` : "";

// Rounded down, so that 100% means all of it. Null if no code was read.
function percentChecked({code_bytes, checked_bytes}) {
  return code_bytes ? Math.floor(checked_bytes * 10000 / code_bytes) / 100 : null;
}

function describeCoverage(coverage) {
  const percent = percentChecked(coverage);
  return percent === null ? "No machine code was read." : `${percent}% of the code was checked.`;
}

function functionName(finding) {
  const start = located({section: finding.function_section, address: finding.function_address});
  return finding.function_demangled ?? finding.function ?? `the function at ${start}`;
}
