// A finding's path from producer to consumer, beside a picture of the operations in flight on its counter.
import { h, svg } from './dom.js';
import { instruction } from './listing.js';
import { counted, table } from './widgets.js';

const PICTURE_WIDTH = 260;
const WIDEST_BOX = 18;

/**
 * A box for each operation, the producer first. A wait's frame has room for those that it leaves in flight.
 * @param {v1.Counter} counter
 * @param {number} step The distance between boxes.
 * @param {number} younger
 * @param {number | undefined} allowed
 */
function picture({ ordered, limit }, step, younger, allowed) {
  const count = Math.min(younger + 1, limit + 1);
  const room = allowed ?? (ordered ? limit : count);
  // Only a wait for 0 tells anything of operations that complete in any order.
  const done = ordered || room === 0 ? Math.max(0, count - room) : 0;
  const width = Math.max(count, done + (allowed ?? 0)) * step;
  let words = `in flight, with ${younger} younger`;
  if (allowed !== undefined) words = `leaves up to ${allowed}: ${done > 0 ? 'covers it' : 'too weak'}`;
  else if (done > 0) words = `${younger} younger operations fill the counter`;
  return h(
    'div',
    { class: 'counter' },
    svg(
      'svg',
      { width: width + 4, height: 20, 'aria-hidden': 'true' },
      Array.from({ length: count }, (_, i) =>
        svg('rect', {
          x: 3 + i * step,
          y: i === 0 ? 3 : 6,
          width: step - 2,
          height: i === 0 ? 14 : 8,
          rx: 1.5,
          class: `${i === 0 ? 'own' : 'other'} ${i < done ? 'done' : ''}`,
        }),
      ),
      allowed
        ? svg('rect', {
            x: 1.5 + done * step,
            y: 0.5,
            width: allowed * step + 1,
            height: 19,
            rx: 3,
            class: 'frame',
          })
        : null,
    ),
    h('span', {}, words),
  );
}

/**
 * The count that the required wait names for the counter, in either syntax.
 * @param {v1.Finding} finding
 */
function requiredCount({ requiredWait, counter }) {
  const found = counter && requiredWait.match(`${counter.name}(?:\\(| null, | )(\\w+)`);
  return found ? Number(found[1]) : undefined;
}

/** @param {v1.Finding} finding It must have an excerpt. */
export function pathTable(finding) {
  const { excerpt, counter, requiredWait, waitBefore } = finding;
  const most = Math.max(
    ...excerpt.map(({ younger = 0, allowed = 0 }) =>
      Math.max(Math.min(younger, counter?.limit ?? 0) + 1, allowed),
    ),
  );
  const step = Math.max(4, Math.min(WIDEST_BOX, Math.floor(PICTURE_WIDTH / most)));
  const hasLines = excerpt.some(({ location }) => location?.line);

  /** @type {(role: string, at: v1.Location | undefined, text: import('./dom.js').Content, drawing: HTMLElement | false | undefined) => HTMLTableRowElement} */
  const row = (role, at, text, drawing) =>
    h(
      'tr',
      { class: role },
      h('td', { class: 'role' }, role === 'fix' ? '+ fix' : role !== 'elided' && role),
      h('td', { class: 'at address' }, at?.address),
      hasLines && h('td', { class: 'at' }, at?.line || ''),
      h('td', { class: 'text' }, text),
      counter && h('td', {}, drawing),
    );

  const fixAt = excerpt.map(({ location }) => location?.address).lastIndexOf(waitBefore?.address);
  const rows = excerpt.flatMap(({ location, role, elidedBefore, younger = 0, allowed }, i) => {
    const draw = (/** @type {number | undefined} */ room) => counter && picture(counter, step, younger, room);
    const changed = role !== 'ROLE_UNSPECIFIED' || younger !== excerpt[i - 1]?.younger;
    return [
      ...(elidedBefore > 0
        ? [row('elided', undefined, `⋮ ${counted(elidedBefore, 'instruction')}`, false)]
        : []),
      ...(i === fixAt
        ? [row('fix', undefined, instruction(requiredWait), draw(requiredCount(finding)))]
        : []),
      row(
        role === 'ROLE_UNSPECIFIED' ? '' : role.toLowerCase(),
        location,
        instruction(location?.text ?? ''),
        changed && draw(allowed),
      ),
    ];
  });
  return table(
    'code path',
    [
      '',
      'Address',
      ...(hasLines ? ['Line'] : []),
      'Instruction',
      ...(counter ? [`In flight on ${counter.name}`] : []),
    ],
    rows,
  );
}

/** @param {v1.Counter} counter */
export const pathLegend = ({ name, ordered }) =>
  h(
    'p',
    { class: 'muted caption' },
    'The tall box is the producer, and each short one an operation issued after it. A hollow box has completed. ',
    ordered
      ? `${name} completes them in order, so a wait covers the producer only if its frame has no room for it.`
      : `These complete in any order, so only a wait for 0 on ${name} covers the producer.`,
  );
