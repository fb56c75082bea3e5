// Reads the lists that html_rows.h describes.

const splitRows = list => list.rows.split(";").slice(0, -1);

function unpackRanges(list) {
  let address = 0n;
  return splitRows(list).map(numbers => {
    const [kind, step, size] = numbers.split(",");
    address += BigInt(step);
    return {...list.kinds[kind], address: hex(address), size: Number(size)};
  });
}

// There may be a million, so the addresses wait until placeOf() is asked for one.
function unpackFindings(file, list) {
  return splitRows(list).map((numbers, index) => ({file, index, numbers, kind: list.kinds[parseInt(numbers)]}));
}

function unpackPlaces(findings) {
  const [addresses, starts] = [new BigUint64Array(findings.length), new BigUint64Array(findings.length)];
  let [address, start] = [0n, 0n];
  for (const {index, numbers} of findings) {
    const [, step = 0, offset] = numbers.split(",", 3);
    address += BigInt(step);
    if (offset) start = address - BigInt(offset);
    addresses[index] = address;
    starts[index] = start;
  }
  return {addresses, starts};
}

// The addresses of a finding and of its function.
function placeOf({file, index}) {
  file.places ??= unpackPlaces(file.findings);
  return {address: file.places.addresses[index], start: file.places.starts[index]};
}

// The finding as the JSON report has it.
function inFull(finding) {
  const {file, index, numbers, kind} = finding;
  if (kind.whole_file) return kind;
  const {address, start} = placeOf(finding);
  const details = file.details.get(index) ?? {};
  const witness = numbers.split(",").slice(3).map((offset, step) =>
    ({...details.witness?.[step], message: kind.witness[step], address: hex(address - BigInt(offset))}));
  return {...kind, ...details, witness, address: hex(address), function_address: hex(start)};
}
