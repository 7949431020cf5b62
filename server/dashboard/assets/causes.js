// A job's findings by cause.
import { h } from './dom.js';
import { breakable } from './names.js';
import { resultUrl } from './urls.js';
import { badge, card, counted, link, number, table } from './widgets.js';

/** @type {(job: v1.Job, cause: v1.Cause) => import('./dom.js').Content[]} */
const row = (job, cause) => [
  badge(cause.severity),
  link(resultUrl(job.id, cause.examplePosition), cause.title),
  number(cause.findings),
  number(cause.kernelPositions.length),
  h('code', {}, breakable(cause.kernelNames.slice(0, 3).join(', '))),
  h('code', {}, cause.id),
];

/** @type {(job: v1.Job, causes: v1.Cause[]) => HTMLElement} */
export const causesCard = (job, causes) =>
  card(
    counted(causes.length, 'cause'),
    table(
      'causes',
      ['Severity', 'Cause', 'Findings', 'Kernels', 'Names', 'Id'],
      causes.map((cause) => row(job, cause)),
    ),
  );
