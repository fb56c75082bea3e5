// Keeps what the page shows in its address, so that it can be linked, and Back and Forward work.
//
// A place is an object of strings, all optional: the `view`, the filters below, the `sort` of files, and the
// one `finding` to show.

const FILTERS = ["q", "severity", "rule", "package", "file", "cause", "reason"];

function currentPlace() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

function addressOf(place) {
  const parameters = new URLSearchParams(Object.entries(place).filter(([, value]) => value));
  return "#" + parameters.toString().replaceAll("%2F", "/").replaceAll("%21", "!");
}

function filtersOf(place) {
  return Object.fromEntries(FILTERS.map(name => [name, place[name]]));
}

// Stores something with this entry of the history, for when the reader comes back to it.
function remember(facts) {
  history.replaceState({...history.state, ...facts}, "");
}

// The letters of one search share an entry.
function moveTo(place, isTyping) {
  const change = isTyping && history.state?.isTyping ? "replaceState" : "pushState";
  history[change]({isTyping}, "", addressOf(place));
}
