// The first view: where the trouble is, what to mend first, and which protections are in place.

const TOP_PACKAGES = 10;
const TOP_CAUSES = 5;

// A file that lies in no package stands for itself.
function rankPackages() {
  const worthRanking = files.filter(file => !isHarmless(file));
  return [...groupBy(worthRanking, file => file.package)].map(([name, members]) => {
    const total = tone => members.reduce((sum, file) => sum + file.counts[tone], 0);
    const counts = Object.fromEntries(Object.keys(members[0].counts).map(tone => [tone, total(tone)]));
    return {name, members, counts};
  }).sort(worstFirst);
}

// What a baseline or a waiver has accepted no longer calls for attention.
function standingOf(file, check) {
  const status = file.checks[check];
  const kinds = file.kinds.filter(kind => kind.cause.check === check);
  const isFault = status === "findings" || status === "absent";
  return isFault && kinds.length && kinds.every(kind => "suppressed" in kind) ? "accepted" : status;
}

function checkRow(check) {
  const standings = groupBy(files.filter(file => applies(file, check)), file => standingOf(file, check));
  const present = [...STATUSES, "accepted"].filter(standing => standings.has(standing));
  const words = {findings: "with findings", absent: "without it"};
  const parts = present.map(standing => {
    const part = element(`span.${standing}`);
    part.style.flexGrow = standings.get(standing).length;
    return part;
  });
  const counts = present.map(standing => `${grouped(standings.get(standing).length)} ${words[standing] ?? standing}`);
  return element("li.check", code(check), element("span.bar", parts), element("span.muted", counts.join(", ")));
}

function drawOverview(place, {causes}) {
  const applied = checkNames.filter(check => files.some(file => applies(file, check)));
  const idle = checkNames.filter(check => !applied.includes(check));
  return [
    element("div.columns",
      card("Packages and files, worst first", pagedList("packages", rankPackages(), packageRow, TOP_PACKAGES)),
      card("What to mend first",
        causes.length ? pagedList("causes", causes, cause => causeRow(cause, place), TOP_CAUSES)
          : remark("No finding is open."))),
    checkNames.length > 0 && card("Files by check", element("ul.checks", applied.map(checkRow)),
      idle.length > 0 && remark(`Not applicable to any file: ${listed(idle)}.`)),
  ];
}
