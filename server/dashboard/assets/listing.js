// A kernel's whole disassembly, and the parts of any table of code.
import { getListing } from './api.js';
import { fill, h } from './dom.js';
import { card, counted, later, padded } from './widgets.js';

// What one click unfolds, since a kernel may have a million instructions.
const STRETCH = 500;
const CONTEXT = 8;

/** @type {(listing: v1.Listing, index: number) => string} */
export const addressAt = (listing, index) => `0x${BigInt(listing.addresses[index]).toString(16)}`;

/** @type {(listing: v1.Listing, index: number) => v1.Listing.Form} */
export const formAt = (listing, index) => listing.forms[listing.formOf[index]];

/** @param {string} text */
export function instruction(text) {
  const [, mnemonic, operands] = text.match(/^(\S*)(.*)$/s) ?? [];
  return [h('b', {}, mnemonic), operands];
}

/**
 * A row that stands for rows `begin` to `end`, and gives way to them when it is pressed.
 * @param {number} begin
 * @param {number} end
 * @param {{noun: string, columns: number, row: (index: number) => HTMLElement}} rows
 * @returns {HTMLElement | false}
 */
export function fold(begin, end, rows) {
  const click = () => {
    // Each end adjoins something that is shown, so both come first.
    const half = end - begin > 2 * STRETCH ? STRETCH : end - begin;
    const stretch = (/** @type {number} */ from) =>
      Array.from({ length: half }, (_, i) => rows.row(from + i));
    const shown = stretch(begin);
    const rest = fold(begin + half, end - half, rows);
    folded.replaceWith(...shown, ...(rest ? [rest, ...stretch(end - half)] : []));
    shown[0].tabIndex = -1;
    shown[0].focus({ preventScroll: true });
  };
  const folded = h(
    'tr',
    { class: 'fold' },
    h(
      'td',
      { colspan: rows.columns },
      h('button', { type: 'button', class: 'quiet', click }, `↕ Show ${counted(end - begin, rows.noun)}`),
    ),
  );
  return end > begin && folded;
}

/** @type {(label: string, rows: import('./dom.js').Content) => HTMLElement} */
export const codeTable = (label, rows) =>
  h('div', { class: 'scroll' }, h('table', { class: 'code', 'aria-label': label }, h('tbody', {}, rows)));

/** @type {(listing: v1.Listing, finding: v1.Finding | undefined) => HTMLElement} */
function listingTable(listing, finding) {
  const roles = new Map([
    [finding?.producer?.address, 'producer'],
    [finding?.consumer?.address, 'consumer'],
  ]);
  const row = (/** @type {number} */ i) => {
    const { text, kind } = formAt(listing, i);
    const role = roles.get(addressAt(listing, i)) ?? (kind === 'WAIT' ? 'wait' : '');
    return h(
      'tr',
      { class: role },
      h('td', { class: 'role' }, role),
      h('td', { class: 'at' }, addressAt(listing, i)),
      h('td', { class: 'at' }, listing.lines[i] || ''),
      h('td', {}, instruction(text)),
    );
  };
  const size = listing.formOf.length;
  const marked = [...listing.formOf.keys()].filter((i) => roles.has(addressAt(listing, i)));
  const windows = marked.length > 0 ? marked.map((i) => [i - CONTEXT, i + CONTEXT + 1]) : [[0, STRETCH]];
  /** @type {(HTMLElement | false)[]} */
  const rows = [];
  let next = 0;
  for (const [begin, end] of [...windows, [size, size]]) {
    rows.push(fold(next, begin, { noun: 'instruction', columns: 4, row }));
    for (next = Math.max(next, begin); next < Math.min(end, size); ++next) rows.push(row(next));
  }
  return codeTable('Disassembly', rows);
}

/**
 * @param {string} job
 * @param {number} position
 * @param {v1.Finding | undefined} finding Its instructions are marked.
 * @param {AbortSignal} signal
 */
export function listingCard(job, position, finding, signal) {
  const click = () =>
    fill(
      place,
      later(
        'Waiting for a worker to disassemble it…',
        getListing(job, position, signal).then((listing) => listingTable(listing, finding)),
      ),
    );
  /** @type {HTMLElement} */
  const place = h('div', {}, padded(h('button', { type: 'button', click }, 'Show the whole kernel')));
  return card('Disassembly', place);
}
