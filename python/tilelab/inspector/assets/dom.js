// Builds elements. Strings always become text nodes, so nothing in a record is read as markup.

const byId = (id) => document.getElementById(id);
const counted = (number) => number.toLocaleString("en-US");
const baseName = (file) => file.split(/[\\/]/).pop();
const classes = (flags) => Object.keys(flags).filter((name) => flags[name]).join(" ");

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function fill(id, ...children) {
  byId(id).replaceChildren();
  filled(byId(id), {}, children);
}

const emptyNote = (text) => html("p", { class: "empty" }, text);

function hideTooltip() {
  byId("tooltip").hidden = true;
}

function withTooltip(node, textAt) {
  node.addEventListener("mouseleave", hideTooltip);
  node.addEventListener("mousemove", (event) => {
    const tooltip = byId("tooltip");
    tooltip.textContent = textAt(event);
    tooltip.hidden = false;
    tooltip.style.left = "0";
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const fitsBelow = event.clientY + 16 + height < innerHeight;
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - width - 4)}px`;
    tooltip.style.top = `${event.clientY + (fitsBelow ? 16 : -height - 8)}px`;
  });
  return node;
}
