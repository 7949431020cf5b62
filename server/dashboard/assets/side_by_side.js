// Two versions of a kernel's code, with the unchanged stretches folded.
import { h } from './dom.js';
import { addressAt, fold, formAt, instruction } from './listing.js';
import { counted, padded, table } from './widgets.js';

const SIGNS = { CONTEXT: '', KIND_UNSPECIFIED: '', REMOVED: '−', ADDED: '+', MOVED_FROM: '↷', MOVED_TO: '↳' };

/** @typedef {{index: number, kind: v1.CodeChange.Line.Kind}} Side */

/**
 * @param {v1.Listing} listing
 * @param {Side | undefined} side
 */
function cells(listing, side) {
  if (!side) return [h('td', { colspan: 3, class: 'absent' })];
  const kind = side.kind.toLowerCase();
  const line = listing.lines[side.index];
  return [
    h(
      'td',
      { class: `at ${kind}`, title: addressAt(listing, side.index) },
      line || addressAt(listing, side.index),
    ),
    h(
      'td',
      { class: `sign ${kind}`, title: SIGNS[side.kind] ? kind.replace('_', ' ') : undefined },
      SIGNS[side.kind],
    ),
    h('td', { class: kind }, instruction(formAt(listing, side.index).text)),
  ];
}

/** @type {(before: v1.Listing, after: v1.Listing, change: v1.CodeChange) => import('./dom.js').Leaf[]} */
export function sideBySide(before, after, { lines, linesOmitted }) {
  /** @type {(left: Side | undefined, right: Side | undefined) => HTMLTableRowElement} */
  const row = (left, right) => h('tr', {}, cells(before, left), cells(after, right));
  /** @type {(i: number, j: number) => HTMLTableRowElement} */
  const same = (i, j) => row({ index: i, kind: 'CONTEXT' }, { index: j, kind: 'CONTEXT' });

  /** @type {HTMLElement[]} */
  const rows = [];
  /** @type {[Side[], Side[]]} */
  const [gone, come] = [[], []];
  let [i, j] = [0, 0];
  const endChange = () => {
    while (gone.length > 0 || come.length > 0) rows.push(row(gone.shift(), come.shift()));
  };
  const skip = (/** @type {number} */ count) => {
    const shift = i - j;
    const folded = fold(j, j + count, {
      noun: 'unchanged instruction',
      columns: 6,
      row: (at) => same(at + shift, at),
    });
    if (folded) rows.push(folded);
    [i, j] = [i + count, j + count];
  };
  for (const { kind, elidedBefore } of lines) {
    if (kind === 'CONTEXT') endChange();
    skip(elidedBefore);
    if (kind === 'CONTEXT') rows.push(same(i++, j++));
    else if (kind === 'REMOVED' || kind === 'MOVED_FROM') gone.push({ index: i++, kind });
    else come.push({ index: j++, kind });
  }
  endChange();
  if (linesOmitted === 0) skip(after.formOf.length - j);
  const unit = (/** @type {v1.Listing} */ listing) => (listing.lines.length > 0 ? 'Line' : 'Address');
  return [
    table(
      'code split',
      [unit(before), '', 'Before', unit(after), '', 'After'],
      /** @type {HTMLTableRowElement[]} */ (rows),
    ),
    linesOmitted > 0 &&
      padded(
        `${counted(linesOmitted, 'more line')} differ. `,
        h('code', {}, 'wavegate diff --evidence'),
        ' saves them all.',
      ),
  ];
}
