// The page's elements. Names only ever enter it as text nodes, so none can become markup.

const byId = (id) => document.getElementById(id);

// Attributes that start with "on" are handlers. Children may be nested lists, and empty.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

const soft = (...children) => html("p", { class: "soft" }, children);
const button = (text, onclick) => html("button", { class: "link", onclick }, text);

function download(file, text, type) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Lets a name such as HALLMARK_G2M_CHECKPOINT or CD4+/CD25 wrap after each underscore or slash.
const wrappable = (text) => text.split(/(?<=[_/])/).map((part) => [part, html("wbr")]);
