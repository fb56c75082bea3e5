// Draws the page from its address, and changes the address when the reader changes a filter.

const CONTROLS = ["q", "severity", "rule", "sort"];

function showTabs(place, current, chosen) {
  fill(byId("views"), VIEWS.map(view => {
    const target = view.count ? {...filtersOf(place), view: view.name} : {};
    const tab = link(target, view.title, view.count && [" ", element("span.aside", grouped(view.count(chosen)))]);
    if (view === current) tab.setAttribute("aria-current", "page");
    return tab;
  }));
}

// A filter without a control of its own, or with a value that its control lacks, shows as a link that removes it.
function showFilters(place) {
  for (const name of CONTROLS) {
    if (byId(name).value !== (place[name] ?? "")) byId(name).value = place[name] ?? "";
  }
  byId("sort").hidden = place.view !== "files";
  const others = FILTERS.filter(name => place[name] && !(CONTROLS.includes(name) && byId(name).value));
  const causeNamed = id => [...causesByText.values()].find(cause => cause.id === id)?.summary;
  fill(byId("chosen"), others.map(name => {
    const label = `${name}: ${(name === "cause" && causeNamed(place.cause)) || place[name]}`;
    const chip = link({...place, [name]: "", finding: ""}, label, " \u00d7");
    chip.setAttribute("aria-label", "Remove the filter " + visible(label));
    return chip;
  }));
}

function drawView(place, view, chosen) {
  const finding = place.finding && findingWithKey(place.finding);
  if (finding) return drawFinding(finding);
  const lists = view.draw(place, chosen).flat().filter(Boolean);
  const file = place.file && files.find(each => each.path === place.file);
  const isFiltered = FILTERS.some(name => place[name]);
  return [
    file && fileCard(file),
    place.cause && causeCard(place, chosen.files),
    lists.length ? lists : card(view.title, remark(isFiltered ? "Nothing here fits the filters." : "There are none.")),
  ];
}

function show() {
  const place = currentPlace();
  // The overview is about the whole run, so a filter leads to the findings.
  if (!VIEWS.some(view => view.name && view.name === place.view)) {
    place.view = FILTERS.some(name => place[name]) ? "findings" : "";
  }
  const view = VIEWS.find(each => each.name === place.view);
  const chosen = select(place);
  showTabs(place, view, chosen);
  showFilters(place);
  fill(byId("content"), drawView(place, view, chosen));
  fill(byId("status"), `${count(chosen.open.length, "finding")}, ${count(chosen.files.length, "file")}`);
}

// What had the focus is gone. Going back, it returns to the link that was followed.
function showAfterNavigation() {
  show();
  const followed = document.links[history.state?.link];
  const heading = byId("content").querySelector("h2");
  heading.tabIndex = -1;
  scrollTo(0, history.state?.scroll ?? 0);
  (followed ?? heading).focus();
}

function rememberLink(event) {
  const followed = event.target.closest("a");
  if (followed) remember({link: [...document.links].indexOf(followed), scroll: scrollY});
}

function applyControl({target}) {
  moveTo({...currentPlace(), [target.id]: target.value, finding: ""}, target.id === "q");
  show();
}

function start() {
  const ruleIds = new Set(files.flatMap(file => file.kinds.map(kind => kind.rule)));
  for (const id of [...ruleIds].sort()) byId("rule").append(new Option(visible(id), id));
  history.scrollRestoration = "manual";
  byId("filters").addEventListener("input", applyControl);
  addEventListener("click", rememberLink);
  addEventListener("hashchange", showAfterNavigation);
  showVerdict();
  show();
}

start();
