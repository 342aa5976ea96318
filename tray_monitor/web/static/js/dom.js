// Views describe elements with `h`, and `patch` changes the page to match. Elements are kept wherever they can be,
// so focus, selection and scroll outlive an update. A string only ever becomes a text node.

const SVG = "http://www.w3.org/2000/svg";
const TEXT = "#text";
const drawn = new WeakMap(); // By element: its children's descriptions, by identity.

/** `key` names a child among its siblings, `on…` is a handler, `style` is an object, and the rest are attributes. */
export function h(tag, props, ...children) {
  return { tag, props: props ?? {}, children };
}

export function patch(parent, children) {
  const before = drawn.get(parent) ?? new Map();
  const after = identify(children, "", new Map());
  for (const [identity, old] of before) {
    if (!after.has(identity)) old.node.remove();
  }
  let place = parent.firstChild;
  for (const [identity, child] of after) {
    const old = before.get(identity);
    child.node = old?.node ?? create(child.tag, parent);
    update(child, old);
    if (child.node === place) place = place.nextSibling;
    else parent.insertBefore(child.node, place);
  }
  drawn.set(parent, after);
}

// Without a key, a child is known by its position. One that is left out still holds its position.
function identify(children, path, found) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) identify(child, `${path}${index}.`, found);
    else if (typeof child === "string") found.set(`${path}${index}`, { tag: TEXT, text: child });
    else if (child) found.set(`${path}${child.tag}:${child.props.key ?? index}`, { ...child });
  });
  return found;
}

function create(tag, parent) {
  if (tag === TEXT) return document.createTextNode("");
  return tag === "svg" || parent.namespaceURI === SVG
    ? document.createElementNS(SVG, tag)
    : document.createElement(tag);
}

function update({ tag, text, props, children, node }, old) {
  if (tag === TEXT) {
    if (text !== old?.text) node.data = text;
    return;
  }
  if (children === old?.children) return; // The same description again, such as that of a long text.
  patch(node, children);
  const oldProps = old?.props ?? {};
  for (const name of Object.keys({ ...oldProps, ...props })) {
    // A choice always shows what the view says, but text that is being typed is left alone.
    const isChoice = name === "checked" || (name === "value" && tag === "select");
    if (name !== "key" && (isChoice || props[name] !== oldProps[name])) set(node, name, props[name], oldProps[name]);
  }
}

function set(node, name, value, oldValue) {
  if (name === "style") {
    for (const property of Object.keys({ ...oldValue, ...value })) {
      node.style.setProperty(property, value?.[property] ?? "");
    }
  } else if (name.startsWith("on") || name === "value" || name === "checked") {
    if (node[name] !== value) node[name] = value;
  } else if (value == null || (value === false && !name.startsWith("aria-"))) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value);
  }
}

/** Makes a view of one unchanging value run only once for it, so that a long text costs nothing to draw again. */
export function remembered(view) {
  const descriptions = new WeakMap();
  return (value) => descriptions.get(value) ?? descriptions.set(value, view(value)).get(value);
}

/** Takes class names, and leaves out whatever is false. */
export function classes(...names) {
  return names.filter(Boolean).join(" ");
}
