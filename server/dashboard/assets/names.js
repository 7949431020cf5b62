// Kernel names run to 500 characters, of which a few tell one kernel from the next.
import { fill, h } from './dom.js';

const SHORT = 80;
// What a folded name keeps of its start, and about the most that it shows in all.
const HEAD = 26;
const MOST = 85;

/** @param {string} name A part keeps the numbers and the underscore that follow it, as in "WG64_2_1_". */
const partsOf = (name) => name.match(/[^_]{1,40}(?:_\d{1,4}(?![^_])){0,3}_*|_+/g) ?? [];

/** @param {string} part */
const bare = (part) => part.replace(/_+$/, '');

/** @type {(part: string, marked: boolean) => import('./dom.js').Leaf[]} */
const show = (part, marked) => (marked ? [h('mark', {}, bare(part)), part.slice(bare(part).length)] : [part]);

/** @param {string[][]} names As parts. Returns a function that counts the names which have a part. */
function countHolders(names) {
  /** @type {Map<string, number>} */
  const holders = new Map();
  for (const parts of names) {
    for (const part of new Set(parts.map(bare))) holders.set(part, (holders.get(part) ?? 0) + 1);
  }
  return (/** @type {string} */ part) => holders.get(bare(part)) ?? 0;
}

/**
 * The indices of the parts that a folded name keeps.
 * @param {string[]} parts
 * @param {number[]} telling Those that set it apart, the rarest first.
 */
function chooseParts(parts, telling) {
  /** @type {Set<number>} */
  const shown = new Set();
  let length = 0;
  const keep = (/** @type {number} */ i) => {
    if (!shown.has(i)) length += parts[i].length;
    shown.add(i);
  };
  for (let i = 0; length < HEAD; ++i) keep(i);
  // A Tensile kernel is known by its macro tile.
  parts.forEach((part, i) => /^MT\d+x/.test(part) && keep(i));
  for (const i of telling) if (length < MOST) keep(i);
  for (let i = 0; length < 2 * HEAD; ++i) keep(i);
  return shown;
}

/**
 * Returns a function that shows any of `names`: its start and its rarest parts, with the rest folded.
 * @param {string[]} names
 */
export function nameFolder(names) {
  const long = [...new Set(names)].filter((name) => name.length > SHORT);
  const count = countHolders(long.map(partsOf));
  const folds = long.map((name) => {
    const parts = partsOf(name);
    const rare = [...parts.keys()].filter((i) => count(parts[i]) * 2 <= long.length);
    const shown = chooseParts(
      parts,
      rare.sort((a, b) => count(parts[a]) - count(parts[b])),
    );
    return { name, parts, shown, marked: new Set(rare), text: parts.filter((_, i) => shown.has(i)).join('') };
  });
  // Names that would read alike also show where they differ from each other.
  for (const { parts, shown, marked, text } of folds) {
    const alike = folds.filter((other) => other.text === text);
    const holders = countHolders(alike.map((other) => other.parts));
    parts.forEach((part, i) => holders(part) < alike.length && shown.add(i) && marked.add(i));
  }

  return (/** @type {string} */ name) => {
    const fold = folds.find((other) => other.name === name);
    if (!fold) return h('span', { class: 'name' }, breakable(name));
    const pieces = fold.parts.map((part, i) => {
      const text = [...show(part, fold.marked.has(i)), h('wbr')];
      return fold.shown.has(i)
        ? text
        : [fold.shown.has(i - 1) && h('span', { class: 'gap' }, '…'), h('span', { class: 'folded' }, text)];
    });
    return h('span', { class: 'name', title: name }, pieces);
  };
}

/** @param {string} name Lets a line break after each underscore. */
export const breakable = (name) => name.split(/(?<=_)/).flatMap((part) => [part, h('wbr')]);

/** @param {string} name */
export const shortName = (name) => nameFolder([name])(name);

/**
 * The whole name, wrapped between its parts.
 * @param {string} name
 * @param {string} other The parts that this one lacks are marked.
 */
export function fullName(name, other = name) {
  const shared = new Set(partsOf(other).map(bare));
  return h(
    'span',
    { class: 'name' },
    partsOf(name).map((part) => [...show(part, !shared.has(bare(part))), h('wbr')]),
  );
}

/** @param {string} name Shown whole under a heading that had to fold it. */
export function nameBlock(name) {
  if (name.length <= SHORT) return null;
  /** @type {HTMLElement} */
  const copy = h(
    'button',
    { type: 'button', click: () => navigator.clipboard.writeText(name).then(() => fill(copy, 'Copied')) },
    'Copy',
  );
  return h('div', { class: 'name-block' }, fullName(name), navigator.clipboard && copy);
}

/** @param {string[]} names A switch that unfolds them, if any is folded. */
export function unfoldSwitch(names) {
  const change = () => document.body.classList.toggle('full-names');
  const checked = document.body.classList.contains('full-names');
  return (
    names.some((name) => name.length > SHORT) &&
    h('label', { class: 'check' }, h('input', { type: 'checkbox', checked, change }), 'Full names')
  );
}
