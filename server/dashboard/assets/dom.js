// Builds elements. A string only ever becomes a text node or an attribute's value, so none can be markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[] | Leaf[][] | Leaf[][][]} Content */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Spells out the characters that would be invisible or reorder the text around them.
 * @param {string} text
 */
function printable(text) {
  return text.replace(
    /[^\P{Cc}\t\r\n]|\p{Bidi_Control}/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/**
 * Replaces what `parent` holds. False, null and undefined are left out.
 * @template {Element} T
 * @param {T} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren();
  for (const leaf of /** @type {Leaf[]} */ (content.flat(4))) {
    if (leaf instanceof Node) parent.append(leaf);
    else if (leaf || leaf === 0) parent.append(printable(String(leaf)));
  }
  return parent;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes A function listens to the event of its name.
 */
function configure(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value !== false && value !== undefined)
      element.setAttribute(name, value === true ? '' : String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(configure(document.createElement(tag), attributes), ...content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes, ...content) {
  return fill(configure(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes), ...content);
}
