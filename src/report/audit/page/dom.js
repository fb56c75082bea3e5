// Makes elements. Names come from untrusted files, so they reach the page only through element(), as text.

const byId = id => document.getElementById(id);

// Characters that could hide or reorder the text around them are spelled out.
function visible(text) {
  return text.replace(/[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g,
    character => "\\u" + character.charCodeAt(0).toString(16).padStart(4, "0"));
}

// Arrays are flattened, and what is false or empty is left out.
function fill(node, ...children) {
  const present = children.flat(Infinity).filter(Boolean);
  node.replaceChildren(...present.map(child => typeof child === "string" ? visible(child) : child));
  return node;
}

// `kind` is a tag with classes, such as "span.badge.error".
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  return fill(node, children);
}

// `place` is as address.js describes it.
function link(place, ...children) {
  const node = element("a", children);
  node.href = addressOf(place);
  return node;
}

const code = text => element("code", text);
const badge = (tone, text = tone) => element(`span.badge.${tone}`, text);
const remark = (...children) => element("p.muted", children);
const card = (title, ...children) => element("section.card", element("h2", title), children);

// One line of a list: what it is about, its badges, and below them whatever else there is to say.
function row(title, badges, ...details) {
  return element("li.row", element("div.head", element("span.title", title), element("span.badges", badges)), details);
}
