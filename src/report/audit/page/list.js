// A list that is drawn a page at a time, so that the length of a report does not slow the page.

const PAGE_SIZE = 50;

// `name` tells the lists of one view apart. `draw` makes a row from an item.
function pagedList(name, items, draw, pageSize = PAGE_SIZE) {
  const list = element("ol.rows");
  const more = element("button.more");
  list.id = name;

  function showUpTo(end) {
    for (const item of items.slice(list.childElementCount, end)) list.append(draw(item));
    const left = items.length - list.childElementCount;
    more.hidden = !left;
    more.textContent = `Show more (${grouped(left)} left)`;
  }

  // The button may now be gone or far below, so the reader goes on from the first new row.
  more.addEventListener("click", () => {
    const first = list.childElementCount;
    showUpTo(first * 2);
    remember({[name]: list.childElementCount});
    list.children[first].tabIndex = -1;
    list.children[first].focus();
  });
  showUpTo(history.state?.[name] ?? pageSize);
  return [list, more];
}

// Nothing, if the list is empty.
function listCard(name, title, items, draw) {
  return items.length > 0 &&
    card([title, " ", element("span.muted", grouped(items.length))], pagedList(name, items, draw));
}
