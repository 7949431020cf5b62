// A job's kernels by shapes, a page at a time.
import { h } from './dom.js';
import { toolbar } from './filters.js';
import { baseName } from './mentions.js';
import { nameFolder, unfoldSwitch } from './names.js';
import { findingUrl, here, resultUrl } from './urls.js';
import {
  badge,
  card,
  counted,
  empty,
  facts,
  link,
  number,
  pager,
  searchBox,
  table,
  tabs,
} from './widgets.js';

// Shapes that are derived from each kernel's tile share no columns. Past this many, each cell names its own.
const MOST_COLUMNS = 16;

/** @param {v1.Grid.Cell} cell Gives the value of its badge, and its words. */
function judge({ outcome, errors }) {
  if (errors > 0 && outcome !== 'MISMATCHED') return ['HAZARD', 'Hazard'];
  const words = {
    VALIDATED: 'Valid',
    MISMATCHED: 'Wrong',
    NO_REFERENCE: 'Ran',
    SKIPPED: 'Skipped',
    INCOMPLETE: 'Stopped',
    OUTCOME_UNSPECIFIED: '',
  };
  return [outcome, words[outcome]];
}

/** @type {(cell: v1.Grid.Cell, href: string, named: boolean) => HTMLElement} */
function cellLink(cell, href, named) {
  const [value, words] = judge(cell);
  const title = [
    cell.shape,
    counted(cell.replays, 'replay'),
    cell.errors > 0 && counted(cell.errors, 'error'),
    cell.warnings > 0 && counted(cell.warnings, 'warning'),
    cell.reason,
  ]
    .filter(Boolean)
    .join(', ');
  // The kernel's own link leads to the same page, so a keyboard need not stop at every cell.
  return h(
    'a',
    { href, title, class: 'cell', tabindex: -1 },
    badge(value, named ? `${words} ${cell.shape}` : words),
  );
}

/** @type {(job: v1.Job, rows: v1.Grid.Row[]) => HTMLElement} */
function gridTable(job, rows) {
  const shapes = [...new Set(rows.flatMap((row) => row.cells.map((cell) => cell.shape)))];
  const aligned = shapes.length <= MOST_COLUMNS;
  const manyFiles = (job.progress?.files ?? 0) > 1;
  const name = nameFolder(rows.map((row) => row.kernel));
  const headings = aligned
    ? shapes.map((shape) =>
        h(
          'code',
          {},
          shape
            .split(/(?=x)/)
            .map((size) => [size, h('wbr')])
            .flat(),
          !shape && 'Replay',
        ),
      )
    : ['Shapes'];
  return table(
    'grid',
    ['Verdict', 'Kernel', 'Findings', ...headings],
    rows.map((row) => {
      const href = resultUrl(job.id, row.position);
      const cells = new Map(row.cells.map((cell) => [cell.shape, cellLink(cell, href, !aligned)]));
      return [
        badge(row.verdict),
        [
          link(href, name(row.kernel)),
          h(
            'div',
            { class: 'muted clamp', title: row.gap || row.file },
            facts(row.arch, row.gap || (manyFiles && baseName(row.file))),
          ),
        ],
        [
          row.errors > 0 &&
            h(
              'div',
              {},
              link(
                row.errors === 1 ? findingUrl(job.id, row.fingerprint, row.kernelId) : href,
                counted(row.errors, 'error'),
              ),
            ),
          h(
            'div',
            { class: 'muted' },
            row.warnings > 0 ? counted(row.warnings, 'warning') : row.errors === 0 && 'None',
          ),
        ],
        ...(aligned
          ? shapes.map((shape) => cells.get(shape))
          : [h('div', { class: 'cells' }, [...cells.values()])]),
      ];
    }),
  );
}

/** @type {(job: v1.Job, grid: v1.Grid, query: Record<string, string>) => import('./dom.js').Leaf[]} */
export function gridSection(
  job,
  { rows, hazard, inconclusive, clean, nextPageToken },
  { verdict = '', q = '' },
) {
  const all = hazard + inconclusive + clean;
  const replayed = job.summary && job.summary.replays + job.summary.skipped > 0;
  return [
    (all > 1 || verdict || q) &&
      toolbar(
        tabs('verdict', verdict, [
          ['', `All ${number(all)}`],
          ['hazard', `Hazard ${number(hazard)}`],
          ['inconclusive', `Inconclusive ${number(inconclusive)}`],
          ['clean', `Clean ${number(clean)}`],
        ]),
        searchBox('query', 'Filter by parts of a name', q, (words) => here({ q: words })),
        unfoldSwitch(rows.map((row) => row.kernel)),
      ),
    card(
      replayed ? 'Kernels by shapes' : 'Kernels',
      rows.length > 0
        ? gridTable(job, rows)
        : empty('No kernel fits', link(location.pathname, 'Show them all'), '.'),
      !replayed && 'No shape was replayed',
    ),
    pager(nextPageToken),
  ];
}
