// Creates elements. Data reaches the page only as text nodes and attribute values, never as markup.

export const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
export const getElement = (id) => document.getElementById(id);

const isPresent = (value) => value !== undefined && value !== null && value !== false;

/** Replace the content of `element` with `children`, which may be nested arrays. Null and false are omitted. */
export function setChildren(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

function populateElement(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (isPresent(value)) element.setAttribute(name, value);
  }
  return setChildren(element, children);
}

export const createHtml = (tag, attributes, ...children) =>
  populateElement(document.createElement(tag), attributes, children);

export const createSvg = (tag, attributes, ...children) =>
  populateElement(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

export function createButton(attributes, onClick, ...children) {
  const button = createHtml("button", { type: "button", ...attributes }, children);
  button.addEventListener("click", () => onClick(button));
  return button;
}

export const createBadge = (text, className = "") => createHtml("span", { class: `badge ${className}` }, text);

/** Return the nodes for `text`, with each span between backticks as code. */
export const renderInlineCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? createHtml("code", {}, part) : part));

export const createNotice = (text) => createHtml("p", { class: "missing" }, renderInlineCode(text));

/** Return an option for each `[value, label]` in `choices`. */
export const createOptions = (choices) => choices.map(([value, label]) => createHtml("option", { value }, label));

/** Like `setChildren`, but the focus returns to the new element that has the id of the focused one. */
export function setChildrenKeepingFocus(element, ...children) {
  const focusedId = element.contains(document.activeElement) && document.activeElement.id;
  setChildren(element, children);
  if (focusedId) (getElement(focusedId) ?? element).focus({ preventScroll: true });
}
